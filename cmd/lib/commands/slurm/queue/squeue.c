/* squeue. Nothing is printed until every page has come, so a program never takes a part of the
 * queue for all of it. */
#include "cmd/lib/commands/slurm/queue/commands.h"
#include "cmd/lib/commands/slurm/queue/job_fields.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "cmd/lib/commands/slurm/queue/step_fields.h"
#include "proto/base/idioms.h"

const struct option_spec squeue_options[] = {
    {'j', "jobs", "JOB,...", "only these jobs", .flags = OPTION_VALUE_ATTACHED},
    {'s', "steps", "STEP,...", "the running steps instead of the jobs",
     .flags = OPTION_VALUE_ATTACHED},
    {'u', "user", "USER,...", "only these users' jobs"},
    {0, "users", "USER,...", .same_as = "user"},
    {0, "me", NULL, "only your own"},
    {'t', "states", "STATE,...", "only in these states; `all` adds those that have ended"},
    {'p', "partition", "CLASS,...", "only in these partitions"},
    {0, "partitions", "CLASS,...", .same_as = "partition"},
    {'n', "name", "NAME,...", "only with these names"},
    {'A', "account", "ACCOUNT,...", "only under these accounts"},
    {0, "accounts", "ACCOUNT,...", .same_as = "account"},
    {'q', "qos", "QOS,...", "only with these QOS"},
    {'w', "nodelist", "HOSTS", "only on these nodes"},
    {0, "nodes", "HOSTS", .same_as = "nodelist"},
    {'R', "reservation", "NAME", "only those that ask for this reservation"},
    {'L', "licenses", "NAME,...", "only those that ask for one of these licences"},
    {'o', "format", "FORMAT", "the fields by letter, as in '%.18i %.2t %j'"},
    {'O', "Format", "FIELD,...", "the fields by name, as in JobID:10,State,Reason"},
    {'l', "long", NULL, "also the time limit, and states in full"},
    {0, "start", NULL, "the waiting jobs, with when they are expected to start"},
    {'S', "sort", "KEY,...", "the order, by letters of -o; a `-` before one reverses it"},
    {'r', "array", NULL, "a line for each waiting member of an array"},
    {'h', "noheader", NULL, "no headings"},
    {0, "noconvert", NULL, "sizes in MiB"},
    SLURM_ITERATE_OPTION,
    SLURM_CLUSTERS_OPTION,
    SLURM_SCOPE_OPTIONS,
    SLURM_DUMP_OPTIONS,
    {0, "sibling"},
    {0, "array-unique"}, /* Members share a line only if they are alike. */
    {'v', "verbose"},
    {'P', "priority", .harmless_because = "a job has one priority, and so one line"},
    {0},
};

static const struct slurm_variable variables[] = {
    {"SQUEUE_ACCOUNT", "account"},     {"SQUEUE_ARRAY", "array"},
    {"SQUEUE_LICENSES", "licenses"},   {"SQUEUE_NAMES", "name"},
    {"SQUEUE_PARTITION", "partition"}, {"SQUEUE_QOS", "qos"},
    {"SQUEUE_SORT", "sort"},           {"SQUEUE_STATES", "states"},
    {"SQUEUE_USERS", "user"},          {0},
};

/* -j or -s may be followed by its list as a word of its own, which is then the operand. */
static bool read_ids(struct cli *cli, const struct arguments *arguments, struct job_query *query,
                     GError **error)
{
    const char *steps = option_value(arguments, "steps");
    const char *list = steps && *steps ? steps : option_value(arguments, "jobs") ?: steps;
    if (!list && arguments->n_operands)
        return fail_usage(error, "Unrecognized option: %s", arguments->operands[0]);
    if (!list || (!*list && !arguments->n_operands))
        return true;
    query->ids = arena_items(cli->arena, struct slurm_id);
    return slurm_ids_parse(cli->arena, list, query->ids, error) &&
           slurm_ids_parse(cli->arena, arguments->operands[0] ?: "", query->ids, error);
}

static bool read_query(struct cli *cli, const struct arguments *arguments, struct job_query *query,
                       GError **error)
{
    const char *states = option_value(arguments, "states");
    query->states =
        option_given(arguments, "start") ? 1U << SLURM_PENDING : SLURM_UNFINISHED_STATES;
    if (states && !slurm_states_parse(states, &query->states, error))
        return false;
    query->with_history = query->states & ~SLURM_UNFINISHED_STATES;
    query->each_member = option_given(arguments, "array");
    return read_ids(cli, arguments, query, error) && job_query_read(cli, arguments, query, error);
}

static bool names_one_job(const struct job_query *query)
{
    return query->ids && query->ids->len == 1;
}

static const char *usual_format(const struct arguments *arguments)
{
    if (option_given(arguments, "steps"))
        return "%.15i %.8j %.9P %.8u %.9M %N";
    if (option_given(arguments, "start"))
        return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    if (option_given(arguments, "long"))
        return "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
    return NULL;
}

/* The order of one job's rows needs no priorities, so polling it need not trouble the scheduler. */
static const char *usual_order(const struct arguments *arguments, const struct job_query *query)
{
    return option_given(arguments, "start") ? "S" : names_one_job(query) ? "P,t" : "P,t,-p";
}

static bool show_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct slurm_wording wording = {slurm_calendar(cli), "N/A", "UNLIMITED",
                                    .unit = option_given(arguments, "noconvert") ? 'M' : 0};
    bool of_steps = option_given(arguments, "steps");
    struct slurm_table *table =
        slurm_table_new(cli, of_steps ? slurm_step_fields : slurm_job_fields, wording);
    struct job_query query = {0};
    if (!read_query(cli, arguments, &query, error) ||
        !slurm_choose_format(cli, arguments, table, usual_format(arguments), "SQUEUE",
                             "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R", error))
        return false;
    slurm_table_sort_by(table, option_value(arguments, "sort") ?: usual_order(arguments, &query));
    slurm_table_sort_by(table, "i");

    bool names_cluster;
    size_t known;
    if (!slurm_check_cluster(cli, arguments, &names_cluster, error) ||
        !(of_steps ? step_fields_fill(cli, table, query, &known, error)
                   : job_fields_fill(cli, table, query, wording.unit, &known, error)))
        return slurm_fail_loading(cli, "jobs", error);
    if (names_one_job(&query) && !known) {
        slurm_report(cli, "slurm_load_jobs error: Invalid job id specified");
        return true;
    }
    if (!known)
        job_query_knows_users(cli, &query);
    slurm_print_listing(cli, arguments, table, &wording.calendar, names_cluster);
    return true;
}

bool run_squeue(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return slurm_iterate(cli, slurm_with_variables(cli, arguments, variables), show_jobs, error);
}
