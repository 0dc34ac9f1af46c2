/* `scontrol update`, for jobs and for nodes. A job's keys are rows of a table of options, so most
 * are read by the handlers that sbatch uses. */
#include <string.h>

#include "cmd/lib/commands/native/jobs/alter.h"
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "cmd/lib/commands/slurm/queue/changes.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "cmd/lib/commands/slurm/queue/scontrol.h"
#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/submit/timing_options.h"
#include "proto/base/idioms.h"
#include "sched/text/units.h"

enum {
    KEY_LETTERS_MIN = 3
};

/* Jobs */

/* `+15` and `-15` change it by so much. */
static bool read_time_limit(struct submission *submission, const char *value, GError **error)
{
    int64_t *walltime_s = &submission->spec->walltime_s, was_s = *walltime_s;
    bool is_change = (*value == '+' || *value == '-') && !g_str_equal(value, "-1");
    if (!slurm_read_time(submission, value + is_change, error))
        return false;
    if (!is_change)
        return true;
    if (slurm_is_unlimited(was_s) || slurm_is_unlimited(*walltime_s))
        return fail_usage(error, "TimeLimit=%s needs a job with a limit, and an amount", value);
    *walltime_s =
        *value == '+' ? MIN(was_s + *walltime_s, DURATION_INFINITE_S) : was_s - *walltime_s;
    return *walltime_s > 0 || fail_usage(error, "TimeLimit=%s leaves the job no time", value);
}

static bool read_start(struct submission *submission, const char *value, GError **error)
{
    int64_t *start_s = &submission->spec->not_before_s;
    if (!slurm_date_parse(value, submission->cli->moment, SLURM_NEXT, start_s, error))
        return false;
    *start_s = *start_s > submission->cli->moment.now_s ? *start_s : 0;
    return true;
}

static bool read_requeue(struct submission *submission, const char *value, GError **error)
{
    submission->spec->not_rerunnable = g_str_equal(value, "0");
    return submission->spec->not_rerunnable || g_str_equal(value, "1") ||
           fail_usage(error, "Requeue takes 0 or 1, not '%s'", value);
}

static bool read_throttle(struct submission *submission, const char *value, GError **error)
{
    guint64 throttle;
    if (!submission->spec->array)
        return fail_usage(error, "ArrayTaskThrottle is for a whole array");
    if (!g_ascii_string_to_unsigned(value, 10, 0, UINT32_MAX, &throttle, NULL))
        return fail_usage(error, "ArrayTaskThrottle takes a number, not '%s'", value);
    submission->spec->array->throttle = throttle;
    return true;
}

#define READ_BY(handler) "VALUE", NULL, handler, OPTION_MAY_BE_EMPTY
#define SETS(name) "VALUE", NULL, NULL, OPTION_MAY_BE_EMPTY, name

/* The first that begins with what was typed counts. */
static const struct option_spec job_keys[] = {
    {0, "Account", SETS("account")},
    {0, "ArrayTaskThrottle", READ_BY(read_throttle)},
    {0, "Comment", SETS("comment")},
    {0, "CPUsPerTask", READ_BY(slurm_read_cpus_per_task)},
    {0, "Dependency", READ_BY(slurm_read_dependency)},
    {0, "EligibleTime", READ_BY(read_start)},
    {0, "ExcNodeList", READ_BY(slurm_read_exclude)},
    {0, "Features", READ_BY(slurm_read_constraint)},
    {0, "Gres", READ_BY(slurm_read_gres)},
    {0, "JobName", SETS("name")},
    {0, "Licenses", READ_BY(slurm_read_licenses)},
    {0, "MailType", READ_BY(slurm_read_mail_type)},
    {0, "MailUser", READ_BY(slurm_read_mail_user)},
    {0, "MinMemoryNode", READ_BY(slurm_read_memory)},
    {0, "MinMemoryCPU", READ_BY(slurm_read_memory_per_cpu)},
    {0, "Name", SETS("name")},
    {0, "NodeList", READ_BY(slurm_read_nodelist)},
    {0, "NumNodes", READ_BY(slurm_read_nodes)},
    {0, "NumTasks", READ_BY(slurm_read_tasks)},
    {0, "Partition", SETS("class")},
    {0, "QOS", SETS("qos")},
    {0, "ReqNodeList", READ_BY(slurm_read_nodelist)},
    {0, "Requeue", READ_BY(read_requeue)},
    {0, "ReservationName", SETS("reservation")},
    {0, "StartTime", READ_BY(read_start)},
    {0, "TasksPerNode", READ_BY(slurm_read_tasks_per_node)},
    {0, "TimeLimit", READ_BY(read_time_limit)},
    {0},
};

struct job_update {
    struct arguments changes;
    bool has_time_limit;
    Waka__SetPriority *priority; /* Or NULL. */
};

static bool read_priority(struct arena *arena, const char *value, bool is_nice,
                          struct job_update *update, GError **error)
{
    update->priority = arena_message(arena, waka__set_priority);
    if (!g_ascii_string_to_signed(value, 10, is_nice ? -INT32_MAX : 1, UINT32_MAX,
                                  &update->priority->priority, NULL))
        return fail_usage(error, "'%s' is not a %s", value,
                          is_nice ? "number" : "priority; to hold a job, use `scontrol hold`");
    update->priority->relative = is_nice;
    update->priority->priority *= is_nice ? -1 : 1;
    return true;
}

/* `TimeLimit+=15` is `TimeLimit=+15`. */
static bool read_job_key(struct arena *arena, const char *word, struct job_update *update,
                         GError **error)
{
    const char *value = scontrol_value(word);
    const char *key = arena_substring(arena, word, strcspn(word, "+-="));
    char sign = word[strlen(key)];
    if (value && (scontrol_word_is(word, "Nice", 2) || scontrol_word_is(word, "Priority", 2)))
        return read_priority(arena, value, scontrol_word_is(word, "Nice", 2), update, error);
    for_each_option (row, job_keys) {
        if (!value || !scontrol_word_is(key, row->name, KEY_LETTERS_MIN) ||
            (sign != '=' && row->read != read_time_limit))
            continue;
        struct given_option change = {row, sign == '=' ? value
                                                       : arena_printf(arena, "%c%s", sign, value)};
        arena_append(arena, &update->changes, options, change);
        update->has_time_limit |= row->read == read_time_limit;
        return true;
    }
    return fail_usage(error, "Update of this parameter is not supported: %s", word);
}

static bool update_job(struct cli *outer, const struct job_update *update, uint64_t id,
                       GError **error)
{
    cli_scoped(cli, outer);
    g_autoptr(GError) cause = NULL;
    bool is_done = !update->changes.n_options || alter_job(cli, id, &update->changes, &cause);
    if (is_done && update->priority) {
        update->priority->id = id;
        is_done = cli_ask_verb(cli, policy, set_priority, update->priority, &cause);
    }
    if (!is_done && (cause->domain == G_OPTION_ERROR || slurm_is_unreachable(cause)))
        return fail_with(error, cause);
    if (!is_done)
        slurm_report(cli, "%s for job %s", changes_refusal_text(cli->arena, cause),
                     slurm_job_id(cli->arena, id));
    return true;
}

/* A change to an array is for its waiting members. A time limit is also for those that run. */
static bool update_named(struct cli *cli, const struct job_update *update, struct slurm_id id,
                         GError **error)
{
    if (!id.indices && !update->has_time_limit)
        return update_job(cli, update, id.job, error);
    struct job_query query = {arena_items(cli->arena, struct slurm_id), SLURM_UNFINISHED_STATES,
                              .each_member = id.indices};
    g_array_append_val(query.ids, id);
    size_t known;
    const GArray *rows = changes_choose(cli, &query, &known, error);
    if (rows && !rows->len && id.indices)
        slurm_report(cli, "Invalid job id specified for job %s", slurm_job_id(cli->arena, id.job));
    else if (rows && !rows->len)
        return update_job(cli, update, id.job, error);
    uint64_t last_id = 0;
    for (unsigned i = 0; rows && i < rows->len; i++) {
        uint64_t row_id = g_array_index(rows, struct chosen_row, i).choice.id;
        if (row_id != last_id && !update_job(cli, update, row_id, error))
            return false;
        last_id = row_id;
    }
    return rows;
}

bool scontrol_update_jobs(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    GArray *ids = arena_items(cli->arena, struct slurm_id);
    if (!slurm_ids_parse(cli->arena, *words ?: "", ids, error))
        return false;
    if (!ids->len || !words[1])
        return fail_usage(error, "No changes specified: the form is JobId=7 TimeLimit=30");
    struct job_update update = {0};
    while (*++words)
        if (!read_job_key(cli->arena, *words, &update, error))
            return false;
    for (unsigned i = 0; i < ids->len; i++)
        if (!update_named(cli, &update, g_array_index(ids, struct slurm_id, i), error))
            return false;
    return true;
}

/* Nodes */

/* DOWN leaves the node's jobs running, where Slurm would end them. */
static bool read_node_state(struct cli *cli, const char *state, Waka__ChangeNodes__Service *service,
                            GError **error)
{
    static const struct {
        const char *name;
        Waka__ChangeNodes__Service service;
    } states[] = {
        {"DRAIN", SERVICE(OFFLINE)},    {"DOWN", SERVICE(OFFLINE)},   {"FAIL", SERVICE(OFFLINE)},
        {"RESUME", SERVICE(ONLINE)},    {"UNDRAIN", SERVICE(ONLINE)}, {"IDLE", SERVICE(ONLINE)},
        {"POWER_UP", SERVICE(POWERED)},
    };
    if (scontrol_word_is(state, "DOWN", KEY_LETTERS_MIN))
        cli_warn(cli, "the nodes are drained, and their jobs run on; `scancel -w` ends those");
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (scontrol_word_is(state, states[i].name, KEY_LETTERS_MIN)) {
            *service = states[i].service;
            return true;
        }
    }
    return fail_usage(error, "State takes DRAIN, DOWN, RESUME, UNDRAIN, IDLE or POWER_UP, not '%s'",
                      state);
}

bool scontrol_update_nodes(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    if (!*words || !words[1])
        return fail_usage(error, "No changes specified: the form is NodeName=n1 State=RESUME");
    char **names = slurm_hosts_parse(cli->arena, *words, error);
    Waka__ChangeNodes__Service service = SERVICE(UNCHANGED);
    const char *reason = NULL;
    while (names && *++words) {
        const char *value = scontrol_value(*words);
        if (value && scontrol_word_is(*words, "Reason", 1))
            reason = value;
        else if (!value || !scontrol_word_is(*words, "State", 1))
            return fail_usage(error,
                              "Update of this parameter is not supported: %s; a node's features "
                              "and resources are in its NODECFG",
                              *words);
        else if (!read_node_state(cli, value, &service, error))
            return false;
    }
    if (names && service == SERVICE(OFFLINE) && !(reason && *reason))
        return fail_usage(error, "You must specify a reason when DOWNING or DRAINING a node");
    return names && nodes_change(cli, names, service,
                                 reason
                                     ?: service == SERVICE(ONLINE) ? ""
                                                                   : NULL,
                                 error);
}
