#include "cmd/lib/submit/options.h"

#include <string.h>

#include "sched/model/job_checks.h"

bool options_hold(struct submission *submission, const char *value, GError **error)
{
    submission->submit.held = true;
    return true;
}

bool options_interactive(struct submission *submission, const char *value, GError **error)
{
    submission->spec->launch->interactive = true;
    return true;
}

bool options_exclusive(struct submission *submission, const char *value, GError **error)
{
    submission->spec->node_access = WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
    return true;
}

bool options_check(struct submission *submission, const char *value, GError **error)
{
    submission->only_checks = true;
    return true;
}

bool options_command(struct submission *submission, const char *value, GError **error)
{
    if (*submission->place)
        submission_warn_no_effect(submission,
                                  option_label(submission->cli->arena, submission->option),
                                  "this is a script; give it on the command line");
    else
        submission->is_command = true;
    return true;
}

bool options_read_prefix(struct submission *submission, const char *value, GError **error)
{
    submission->prefix = value;
    return true;
}

/* A job has one value wherever it runs. With none for any host, the first is taken. */
const char *options_for_any_host(struct submission *submission, const char *list)
{
    char **items = submission_split(submission, list, ",");
    const char *chosen = *items;
    for (char **item = items; *item; item++)
        if (**item && !strchr(*item, '@'))
            chosen = *item;
    chosen = submission_before(submission, chosen, "@");
    if (items[1])
        cli_warn(submission->cli, "%s%s is used on every node, of %s", submission->place, chosen,
                 list);
    return chosen;
}

bool options_read_shell(struct submission *submission, const char *value, GError **error)
{
    submission->spec->launch->shell = binary_of_string(options_for_any_host(submission, value));
    return true;
}

static bool read_no(struct submission *submission, const char *value, protobuf_c_boolean *is_no,
                    GError **error)
{
    bool is_yes;
    if (!submission_read_yes(submission, value, &is_yes, error))
        return false;
    *is_no = !is_yes;
    return true;
}

bool options_read_rerunnable(struct submission *submission, const char *value, GError **error)
{
    return read_no(submission, value, &submission->spec->not_rerunnable, error);
}

bool options_read_may_reserve(struct submission *submission, const char *value, GError **error)
{
    return read_no(submission, value, &submission->spec->declines_booking, error);
}

bool options_read_join(struct submission *submission, const char *value, GError **error)
{
    static const char *const names[] = {
        [WAKA__LAUNCH__JOIN__JOIN_NONE] = "n",
        [WAKA__LAUNCH__JOIN__JOIN_INTO_OUTPUT] = "oe",
        [WAKA__LAUNCH__JOIN__JOIN_INTO_ERROR] = "eo",
    };
    for (Waka__Launch__Join join = 0; join < G_N_ELEMENTS(names); join++) {
        if (g_ascii_strcasecmp(names[join], value) == 0) {
            submission->spec->launch->join = join;
            return true;
        }
    }
    return fail_usage(error, "-j takes oe, eo or n, not '%s'", value);
}

/* As in Torque, a job that names only recipients tells them if it is aborted. */
static Waka__Mail *mail_of(struct submission *submission)
{
    if (!submission->spec->mail) {
        submission->spec->mail = arena_message(submission->cli->arena, waka__mail);
        submission->spec->mail->at_abort = true;
    }
    return submission->spec->mail;
}

bool options_read_mail_events(struct submission *submission, const char *value, GError **error)
{
    bool none = g_str_equal(value, "n") || g_str_equal(value, "p");
    if (!none && value[strspn(value, "abefs,")])
        return fail_usage(error,
                          "-m takes n, or letters of a (abort), b (begin), e (end) and "
                          "f (failure), not '%s'",
                          value);
    if (strchr(value, 's'))
        submission_warn_no_effect(submission, "-m s", "no mail is sent of a suspension");
    Waka__Mail *mail = mail_of(submission);
    mail->at_abort = strchr(value, 'a') != NULL;
    mail->at_begin = strchr(value, 'b') != NULL;
    mail->at_end = strchr(value, 'e') != NULL;
    mail->at_failure = strchr(value, 'f') != NULL;
    return true;
}

bool options_read_recipients(struct submission *submission, const char *value, GError **error)
{
    Waka__Mail *mail = mail_of(submission);
    mail->n_recipients = 0;
    mail->recipients = NULL;
    for (char **address = submission_split(submission, value, ","); *address; address++) {
        if (**address && !job_check_mail_address(*address, error))
            return as_usage_error(error);
        if (**address)
            arena_append(submission->cli->arena, mail, recipients, *address);
    }
    return true;
}
