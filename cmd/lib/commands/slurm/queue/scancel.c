/* scancel. Jobs that are only named are cancelled without a look at the queue. */
#include <signal.h>

#include "cmd/lib/commands/slurm/queue/changes.h"
#include "cmd/lib/commands/slurm/queue/commands.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "cmd/lib/submit/termination_options.h"
#include "proto/base/idioms.h"

#define TARGET(name) WAKA__SIGNAL_TARGET__SIGNAL_TARGET_##name

enum {
    EXIT_DENIED = 210,
    EXIT_NOT_RUNNING = 228,
};

const struct option_spec scancel_options[] = {
    {'u', "user", "USER", "only this user's jobs"},
    {0, "me", NULL, "only your own"},
    {'n', "name", "NAME", "only with this name"},
    {0, "jobname", "NAME", .same_as = "name"},
    {'t', "state", "STATE", "only if PENDING, RUNNING or SUSPENDED"},
    {0, "states", "STATE", .same_as = "state"},
    {'p', "partition", "CLASS", "only in this partition"},
    {'A', "account", "ACCOUNT", "only under this account"},
    {'q', "qos", "QOS", "only with this QOS"},
    {'w', "nodelist", "HOSTS", "only on these nodes"},
    {'R', "reservation", "NAME", "only those that ask for this reservation"},
    {'s', "signal", "SIGNAL", "send this to the tasks of the job's steps, and do not cancel it"},
    {'b', "batch", NULL, "signal only the script"},
    {'f', "full", NULL, "signal the script, its children and the steps"},
    {'Q', "quiet", NULL, "say nothing of jobs that have ended"},
    {'v', "verbose", NULL, "name each job, also one that is unknown or has ended"},
    SLURM_CLUSTERS_OPTION,
    {0, "cluster", "NAME", .same_as = "clusters"},
    {0, "ctld"}, /* Every request goes to the leader. */
    {'H', "hurry"},
    {'i', "interactive", .lacking = "prompts; list the jobs with squeue first"},
    {0, "wckey", "KEY", .lacking = "workload keys"},
    {0, "sibling", "NAME", .lacking = "federations"},
    {0},
};

static const struct slurm_variable variables[] = {
    {"SCANCEL_ACCOUNT", "account"},     {"SCANCEL_BATCH", "batch"},
    {"SCANCEL_FULL", "full"},           {"SCANCEL_NAME", "name"},
    {"SCANCEL_PARTITION", "partition"}, {"SCANCEL_QOS", "qos"},
    {"SCANCEL_STATE", "state"},         {"SCANCEL_USER", "user"},
    {"SCANCEL_VERBOSE", "verbose"},     {0},
};

struct cancellation {
    struct job_control control;
    bool is_quiet, is_verbose;
    bool was_denied;
    bool expects_denial; /* The jobs are others', and the user has not named them or their owner. */
};

static void complain_of(struct cli *cli, uint64_t id, const char *text, int exit_status)
{
    cli_complain(cli, arena_printf(cli->arena, "Kill job error on job id %s: %s",
                                   slurm_job_id(cli->arena, id), text));
    cli->exit_status = MAX(cli->exit_status, exit_status);
}

/* To cancel a job that is gone is no fault, but to signal one that was named is. */
static void note_refusal(struct cli *cli, struct job_choice choice, const GError *refusal,
                         void *data)
{
    struct cancellation *cancellation = data;
    Waka__Status status = error_status(refusal);
    const char *text = changes_refusal_text(cli->arena, refusal);
    bool is_gone =
        status == WAKA__STATUS__STATUS_NOT_FOUND || status == WAKA__STATUS__STATUS_WRONG_STATE;
    bool is_denied = status == WAKA__STATUS__STATUS_DENIED;
    cancellation->was_denied |= is_denied;
    if (is_denied && cancellation->expects_denial)
        return;
    if (!is_gone)
        complain_of(cli, choice.id, text, is_denied ? EXIT_DENIED : EXIT_REFUSED);
    else if (cancellation->control.signal && !choice.is_implied && !cancellation->is_quiet)
        complain_of(cli, choice.id, text, EXIT_REFUSED);
    else if (cancellation->is_verbose)
        complain_of(cli, choice.id, text, 0);
}

static bool send_rows(struct cli *cli, struct cancellation *cancellation, const GArray *rows,
                      GError **error)
{
    for (unsigned i = 0; cancellation->is_verbose && i < rows->len; i++)
        fprintf(cli->err, "%s: %s job %s\n", cli->program,
                cancellation->control.signal ? "Signalling" : "Terminating",
                slurm_job_id(cli->arena, g_array_index(rows, struct chosen_row, i).choice.id));
    return changes_send(cli, cancellation->control, rows, note_refusal, cancellation, error);
}

static GArray *rows_of_ids(struct cli *cli, const struct slurm_id *ids, size_t count)
{
    GArray *rows = arena_items(cli->arena, struct chosen_row);
    for (size_t i = 0; i < count; i++)
        g_array_append_val(rows, ((struct chosen_row){{ids[i].job, ids[i].indices}}));
    return rows;
}

/* A step cannot be cancelled but by a signal. */
static bool signal_step(struct cli *cli, struct cancellation cancellation, struct slurm_id id,
                        GError **error)
{
    guint64 step = 0;
    bool is_script = g_str_equal(id.step, "batch");
    if (id.indices ||
        (!is_script && !g_ascii_string_to_unsigned(id.step, 10, 0, UINT32_MAX, &step, NULL)))
        return fail_usage(error, "Invalid step id %s", id.step);
    cancellation.control =
        (struct job_control){JOB_VERB(SIGNAL), .signal = cancellation.control.signal ?: SIGKILL,
                             .target = is_script ? TARGET(SCRIPT) : TARGET(STEP), .step = step};
    return send_rows(cli, &cancellation, rows_of_ids(cli, &id, 1), error);
}

/* Others' jobs come last, and one of them is tried alone, since most users may touch none. */
static bool send_by_owner(struct cli *cli, struct cancellation *cancellation, const GArray *rows,
                          const struct job_query *query, GError **error)
{
    GArray *own = arena_items(cli->arena, struct chosen_row),
           *trial = arena_items(cli->arena, struct chosen_row),
           *others = arena_items(cli->arena, struct chosen_row);
    for (unsigned i = 0; i < rows->len; i++) {
        struct chosen_row row = g_array_index(rows, struct chosen_row, i);
        if (!cancellation->control.signal || row.state != SLURM_PENDING)
            g_array_append_val(row.is_own || query->ids ? own : trial->len ? others : trial, row);
    }
    if (!send_rows(cli, cancellation, own, error))
        return false;
    cancellation->expects_denial = !query->users;
    cancellation->was_denied = false;
    return send_rows(cli, cancellation, trial, error) &&
           (cancellation->was_denied || send_rows(cli, cancellation, others, error));
}

static void complain_of_one(struct cli *cli, const struct cancellation *cancellation, uint64_t id,
                            const GArray *rows)
{
    if (!rows->len && !cancellation->is_quiet)
        complain_of(cli, id, "Invalid job id specified", EXIT_REFUSED);
    if (rows->len && cancellation->control.signal &&
        g_array_index(rows, struct chosen_row, rows->len - 1).state == SLURM_PENDING)
        complain_of(cli, id, "Job is pending execution", EXIT_NOT_RUNNING);
}

static bool send_to_chosen(struct cli *cli, struct cancellation *cancellation,
                           const struct job_query *query, GError **error)
{
    size_t known;
    const GArray *rows = changes_choose(cli, query, &known, error);
    if (!rows)
        return false;
    if (query->ids && query->ids->len == 1)
        complain_of_one(cli, cancellation, g_array_index(query->ids, struct slurm_id, 0).job, rows);
    if (!known && !job_query_knows_users(cli, query))
        cli->exit_status = EXIT_REFUSED;
    return send_by_owner(cli, cancellation, rows, query, error);
}

/* SIGKILL for a whole job cancels it. */
static bool read_control(const struct arguments *arguments, struct job_control *control,
                         GError **error)
{
    const char *signal = option_value(arguments, "signal");
    bool is_full = option_given(arguments, "full"), is_batch = option_given(arguments, "batch");
    *control = (struct job_control){JOB_VERB(CANCEL)};
    if (!signal)
        return true;
    uint32_t number;
    if (!signal_parse(signal, &number, error))
        return false;
    if (number == SIGKILL && (is_full || !is_batch))
        control->grace_s = 1;
    else
        *control = (struct job_control){JOB_VERB(SIGNAL), .signal = number,
                                        .target = is_full    ? TARGET(ALL)
                                                  : is_batch ? TARGET(SCRIPT)
                                                             : TARGET(TASKS)};
    return true;
}

static bool read_query(struct cli *cli, const struct arguments *arguments, struct job_query *query,
                       GArray *steps, GError **error)
{
    GArray *ids = arena_items(cli->arena, struct slurm_id);
    for (size_t i = 0; i < arguments->n_operands; i++)
        if (!slurm_ids_parse(cli->arena, arguments->operands[i], ids, error))
            return false;
    query->ids = arguments->n_operands ? arena_items(cli->arena, struct slurm_id) : NULL;
    for (unsigned i = 0; i < ids->len; i++) {
        struct slurm_id id = g_array_index(ids, struct slurm_id, i);
        g_array_append_val(id.step ? steps : query->ids, id);
    }
    if (!slurm_states_parse(option_value(arguments, "state") ?: "all", &query->states, error) ||
        !job_query_read(cli, arguments, query, error))
        return false;
    query->states &= SLURM_UNFINISHED_STATES;
    bool has_filter = job_query_has_lists(query) || option_given(arguments, "state");
    if (steps->len && has_filter)
        return fail_usage(error, "a step is chosen by its id alone, without other options");
    return ids->len || has_filter || fail_usage(error, "No job identification provided");
}

bool run_scancel(struct cli *cli, const struct arguments *typed, GError **error)
{
    const struct arguments *arguments = slurm_with_variables(cli, typed, variables);
    struct cancellation cancellation = {.is_quiet = option_given(arguments, "quiet"),
                                        .is_verbose = option_given(arguments, "verbose")};
    struct job_query query = {0};
    GArray *steps = arena_items(cli->arena, struct slurm_id);
    if (!read_control(arguments, &cancellation.control, error) ||
        !read_query(cli, arguments, &query, steps, error) ||
        !slurm_check_cluster(cli, arguments, NULL, error))
        return false;
    for (unsigned i = 0; i < steps->len; i++)
        if (!signal_step(cli, cancellation, g_array_index(steps, struct slurm_id, i), error))
            return false;
    if (cancellation.control.signal || job_query_has_lists(&query) ||
        option_given(arguments, "state"))
        return send_to_chosen(cli, &cancellation, &query, error);
    return send_rows(cli, &cancellation, rows_of_ids(cli, (void *)query.ids->data, query.ids->len),
                     error);
}
