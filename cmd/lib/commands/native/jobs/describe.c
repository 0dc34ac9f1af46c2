/* Ids, states, times and the like, in the forms that Torque gave them. */
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/submit/timing_options.h"
#include "sched/model/model.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

char describe_phase(enum job_phase phase)
{
    static const char letters[PHASES] = {
        [PHASE_QUEUED] = 'Q',    [PHASE_HELD] = 'H',      [PHASE_WAITING] = 'W',
        [PHASE_RUNNING] = 'R',   [PHASE_SUSPENDED] = 'S', [PHASE_EXITING] = 'E',
        [PHASE_COMPLETED] = 'C',
    };
    return phase < PHASES ? letters[phase] : '?';
}

char describe_state(const Waka__JobStatus *status)
{
    return describe_phase(job_phase(status));
}

const char *describe_id(struct cli *cli, uint64_t id, bool is_array)
{
    return arena_printf(cli->arena, "%s%s%s%s", job_label(id).text, is_array ? "[]" : "",
                        cli->cluster_name ? "." : "", cli->cluster_name ?: "");
}

char *describe_condition(const Waka__Condition *condition, bool before)
{
    const char *name = timing_dependency_name(condition->kind, before, condition->count);
    if (condition->by_index && condition->kind == CONDITION(SUCCEEDED))
        name = "aftercorr";
    if (condition->is_singleton)
        return g_strdup("singleton");
    if (condition->delay_s)
        return g_strdup_printf("%s:%s+%ld", name, job_label(condition->job).text,
                               (long)condition->delay_s / 60);
    if (*condition->name)
        return g_strdup_printf("%s:%s(and older %s)", name, job_label(condition->job).text,
                               condition->name);
    return condition->count ? g_strdup_printf("%s:%s[][%u]", name, job_label(condition->job).text,
                                              condition->count)
                            : g_strdup_printf("%s:%s", name, job_label(condition->job).text);
}

const char *describe_conditions(struct arena *arena, Waka__Condition *const *conditions,
                                size_t count, bool before)
{
    g_auto(GStrv) texts = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        texts[i] = describe_condition(conditions[i], before);
    return arena_keep(arena, g_strjoinv(count && conditions[0]->is_alternative ? "?" : ",", texts),
                      g_free);
}

const char *describe_mail_events(struct arena *arena, const Waka__Mail *mail)
{
    const char *points =
        arena_printf(arena, "%s%s%s%s", mail->at_abort ? "a" : "", mail->at_begin ? "b" : "",
                     mail->at_end ? "e" : "", mail->at_failure ? "f" : "");
    return *points ? points : "n";
}

const char *describe_recipients(struct arena *arena, const Waka__Mail *mail)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < mail->n_recipients; i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", mail->recipients[i]);
    return arena_keep(arena, g_string_free(text, false), g_free);
}

const char *describe_join(Waka__Launch__Join join)
{
    if (join == WAKA__LAUNCH__JOIN__JOIN_NONE)
        return "n";
    return join == WAKA__LAUNCH__JOIN__JOIN_INTO_OUTPUT ? "oe" : "eo";
}

const char *describe_hours(struct cli *cli, int64_t duration_s)
{
    return kept(cli, duration_format_hours(duration_s));
}

const char *describe_walltime(struct cli *cli, const Waka__JobSpec *spec, const char *unlimited)
{
    bool limited = spec->walltime_s && spec->walltime_s < DURATION_INFINITE_S;
    return limited ? describe_hours(cli, spec->walltime_s) : unlimited;
}

const char *describe_memory(struct cli *cli, uint64_t size_mb)
{
    return kept(cli, size_format(size_mb));
}

const char *describe_path(struct cli *cli, ProtobufCBinaryData path)
{
    return cli_one_line(cli, kept(cli, binary_to_string(path)));
}

const char *describe_field(struct cli *cli, const struct job_field *field,
                           const Waka__JobSpec *spec)
{
    struct job_value value = job_field_value(field, spec);
    if (field->type == JOB_FIELD_TEXT)
        return value.text;
    if (field->type == JOB_FIELD_FLAG)
        return value.number ? "yes" : "no";
    if (!value.number)
        return "";
    if (field->type == JOB_FIELD_DURATION)
        return describe_hours(cli, value.number);
    if (field->type == JOB_FIELD_TIME)
        return kept(cli, date_format_torque(value.number, cli->moment.zone));
    return arena_printf(cli->arena, "%" G_GINT64_FORMAT, value.number);
}

size_t describe_placed_shares(const Waka__JobStatus *status)
{
    return status->state == STATE(QUEUED) ? 0 : status->n_shares;
}

const char *describe_exec_host(struct cli *cli, const Waka__JobStatus *status)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < describe_placed_shares(status); i++) {
        const Waka__Share *share = status->shares[i];
        if (g_str_equal(share->node, GLOBAL_NODE))
            continue;
        g_string_append_printf(text, "%s%s/0", text->len ? "+" : "", share->node);
        if (share->resources->procs > 1)
            g_string_append_printf(text, "-%u", share->resources->procs - 1);
    }
    return kept(cli, g_string_free(text, false));
}
