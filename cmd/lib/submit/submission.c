/* Applying a row of a dialect's table to a submission, and the small parsers that handlers share.
 */
#include "cmd/lib/submit/submission.h"

#include <string.h>

#include "proto/base/idioms.h"
#include "sched/model/job_fields.h"

void submission_begin(struct submission *submission, struct cli *cli, const struct dialect *dialect)
{
    Waka__JobSpec *spec = arena_message(cli->arena, waka__job_spec);
    spec->launch = arena_message(cli->arena, waka__launch);
    *submission = (struct submission){
        .cli = cli,
        .dialect = dialect,
        .submit = WAKA__SUBMIT__INIT,
        .spec = spec,
        .request = arena_message(cli->arena, waka__resource_request),
        .place = "",
        .resource_list = arena_list(cli->arena),
    };
    submission->submit.spec = spec;
}

void submission_clear(struct submission *submission)
{
    struct submission old = *submission;
    submission_begin(submission, old.cli, old.dialect);
    submission->submit.script = old.submit.script;
    submission->spec->name = submission->default_name = old.default_name;
    submission->place = old.place;
    submission->prefix = old.prefix;
    submission->is_command = old.is_command;
    submission->terse = old.terse;
    submission->waits = old.waits;
    submission->cancels_if_interrupted = old.cancels_if_interrupted;
    submission->only_checks = old.only_checks;
}

bool submission_apply_row(struct submission *submission, const struct option_spec *row,
                          const char *label, const char *value, GError **error)
{
    if (row->value && !*value && !(row->flags & OPTION_MAY_BE_EMPTY))
        return fail_usage(error, "%s needs a value, of the form %s", label, row->value);
    if (!option_apply_verdict(submission->cli, submission->place, row, label, error))
        return false;
    if (row->field)
        job_field_set_text(job_field_named(row->field), submission->spec, value);
    if (row->turns_on)
        G_STRUCT_MEMBER(bool, submission, row->turns_on) = true;
    submission->option = row;
    return !row->read || row->read(submission, value, error);
}

bool submission_apply(struct submission *submission, const struct arguments *arguments,
                      unsigned flags, GError **error)
{
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct given_option *given = &arguments->options[i];
        const char *label = option_label(submission->cli->arena, given->spec);
        if ((given->spec->flags & flags) == flags &&
            !submission_apply_row(submission, given->spec, label, given->value, error))
            return false;
    }
    return true;
}

void submission_warn_no_effect(struct submission *submission, const char *what, const char *why)
{
    const struct option_spec harmless = {.harmless_because = why};
    option_apply_verdict(submission->cli, submission->place, &harmless, what, NULL);
}

char **submission_split(struct submission *submission, const char *text, const char *separators)
{
    char **pieces = g_strsplit_set(text, separators, -1);
    for (char **piece = pieces; *piece; piece++)
        g_strstrip(*piece);
    return arena_keep(submission->cli->arena, pieces, (GDestroyNotify)g_strfreev);
}

char *submission_before(struct submission *submission, const char *text, const char *ends)
{
    return arena_substring(submission->cli->arena, text, strcspn(text, ends));
}

bool submission_read_count(const char *what, const char *text, uint32_t max, uint32_t *count,
                           GError **error)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 1, max, &number, NULL))
        return fail_usage(error, "%s must be a number from 1 to %u, not '%s'", what, max, text);
    *count = number;
    return true;
}

bool submission_read_yes(struct submission *submission, const char *value, bool *is_yes,
                         GError **error)
{
    static const char *const words[] = {"n", "y", "no", "yes", "false", "true", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(words[i], value) == 0) {
            *is_yes = i % 2;
            return true;
        }
    }
    return fail_usage(error, "%s takes y or n, not '%s'",
                      option_label(submission->cli->arena, submission->option), value);
}
