#include "cmd/lib/commands/slurm/queue/job_fields.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>

#include "cmd/lib/commands/slurm/queue/asked_text.h"
#include "cmd/lib/commands/slurm/queue/reasons.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "proto/base/idioms.h"
#include "proto/base/job_names.h"
#include "sched/text/units.h"

enum {
    NOBODY = 65534
};

/* Each part is filled in only if a field needs it. */
enum {
    OF_VERDICT = 1 << 0,
    OF_RECORD = 1 << 1,
    OF_REQUEST = 1 << 2,
    OF_LAUNCH = 1 << 3,
    OF_OWNER = 1 << 4,
    OF_SHARE = 1 << 5,
    NEEDS_RECORD = OF_RECORD | OF_REQUEST | OF_LAUNCH | OF_OWNER,
};

struct job_facts {
    /* From the overview. */
    const char *id, *index, *name, *user, *partition, *state, *state_code, *hosts, *batch_host;
    const char *member_of, *member_index, *run_host;
    int64_t id_order, plain_id, number, nodes, elapsed_s, limit_s, left_s;

    const char *reason, *reason_or_hosts, *share, *explanation;
    int64_t priority, expected_s;

    const char *account, *group, *qos, *reservation, *comment, *submit_host, *cluster, *exit_code;
    const char *tres, *booked_hosts, *throttle, *node_range;
    int64_t submitted_s, eligible_s, start_s, end_s, start_order, pending_s;
    int64_t cpus, restarts, requeues, nice, wait_status;

    struct asked_text asked;

    const char *command, *directory, *input, *output, *error;
    int64_t is_batch;

    const char *uid, *gid;
};

#define AT(form, member) SLURM_##form, offsetof(struct job_facts, member)
#define ORDER(member) .order = offsetof(struct job_facts, member)

const struct slurm_field slurm_job_fields[] = {
    {'a', "Account", "ACCOUNT", AT(TEXT, account), OF_RECORD},
    {'b', "tres-per-node", "TRES_PER_NODE", AT(TEXT, asked.per_node_or_none), OF_REQUEST},
    {'c', "MinCpus", "MIN_CPUS", AT(NUMBER, asked.cpus_per_node), OF_REQUEST},
    {'d', "MinTmpDisk", "MIN_TMP_DISK", .fixed = "0"},
    {'e', "EndTime", "END_TIME", AT(DATE, end_s), OF_RECORD | OF_VERDICT},
    {'f', "Feature", "FEATURES", AT(TEXT, asked.features), OF_REQUEST},
    {'g', "GroupName", "GROUP", AT(TEXT, group), OF_RECORD},
    {'h', "OverSubscribe", "OVER_SUBSCRIBE", AT(TEXT, asked.sharing), OF_REQUEST},
    {'i', "JobArrayID", "JOBID", AT(TEXT, id), ORDER(id_order)},
    {'j', "Name", "NAME", AT(TEXT, name)},
    {'k', "Comment", "COMMENT", AT(TEXT, comment), OF_RECORD},
    {'l', "TimeLimit", "TIME_LIMIT", AT(DURATION, limit_s)},
    {'m', "MinMemory", "MIN_MEMORY", AT(MEGABYTES, asked.memory_mb), OF_REQUEST},
    {'n', "ReqNodes", "REQ_NODES", AT(TEXT, asked.included_or_blank), OF_REQUEST},
    {'o', "Command", "COMMAND", AT(TEXT, command), OF_LAUNCH},
    {'p', "Priority", "PRIORITY", AT(TEXT, share), OF_VERDICT | OF_SHARE, ORDER(priority)},
    {'q', "QOS", "QOS", AT(TEXT, qos), OF_RECORD},
    {'r', "Reason", "REASON", AT(TEXT, reason), OF_VERDICT},
    {'s', "SelectJobInfo", "", .fixed = ""},
    {'t', "StateCompact", "ST", AT(TEXT, state_code)},
    {'u', "UserName", "USER", AT(TEXT, user)},
    {'v', "Reservation", "RESERVATION", AT(TEXT, reservation), OF_RECORD},
    {'w', "WCKey", "WCKEY"},
    {'x', "ExcNodes", "EXC_NODES", AT(TEXT, asked.excluded_or_blank), OF_REQUEST},
    {'y', "Nice", "NICE", AT(NUMBER, nice), OF_RECORD},
    {'z', "SCT", "S:C:T", .fixed = "*:*:*"},
    {'A', "JobID", "JOBID", AT(NUMBER, plain_id)},
    {'B', "BatchHost", "EXEC_HOST", AT(TEXT, batch_host)},
    {'C', "NumCPUs", "CPUS", AT(NUMBER, cpus), OF_RECORD},
    {'D', "NumNodes", "NODES", AT(NUMBER, nodes)},
    {'E', "Dependency", "DEPENDENCY", AT(TEXT, asked.dependency), OF_REQUEST},
    {'F', "ArrayJobID", "ARRAY_JOB_ID", AT(NUMBER, number)},
    {'G', "GroupID", "GROUP", AT(TEXT, gid), OF_OWNER},
    {'H', "Sockets", "SOCKETS_PER_NODE", .fixed = "*"},
    {'I', "Cores", "CORES_PER_SOCKET", .fixed = "*"},
    {'J', "Threads", "THREADS_PER_CORE", .fixed = "*"},
    {'K', "ArrayTaskID", "ARRAY_TASK_ID", AT(TEXT, index), ORDER(id_order)},
    {'L', "TimeLeft", "TIME_LEFT", AT(DURATION, left_s)},
    {'M', "TimeUsed", "TIME", AT(DURATION, elapsed_s)},
    {'N', "NodeList", "NODELIST", AT(TEXT, hosts)},
    {'O', "Contiguous", "CONTIGUOUS", .fixed = "0"},
    {'P', "Partition", "PARTITION", AT(TEXT, partition)},
    {'Q', "PriorityLong", "PRIORITY", AT(NUMBER, priority), OF_VERDICT},
    {'R', "ReasonList", "NODELIST(REASON)", AT(TEXT, reason_or_hosts), OF_VERDICT},
    {'S', "StartTime", "START_TIME", AT(DATE, start_s), OF_RECORD | OF_VERDICT, ORDER(start_order)},
    {'T', "State", "STATE", AT(TEXT, state)},
    {'U', "UserID", "UID", AT(TEXT, uid), OF_OWNER},
    {'V', "SubmitTime", "SUBMIT_TIME", AT(DATE, submitted_s), OF_RECORD},
    {'W', "Licenses", "LICENSES", AT(TEXT, asked.licences), OF_REQUEST},
    {'X', "CoreSpec", "CORE_SPEC", .fixed = "N/A"},
    {'Y', "SchedNodes", "SCHEDNODES", AT(TEXT, booked_hosts), OF_RECORD},
    {'Z', "WorkDir", "WORK_DIR", AT(TEXT, directory), OF_LAUNCH},

    {0, "AccrueTime", "ACCRUE_TIME", AT(DATE, eligible_s), OF_RECORD},
    {0, "AllocNodes", "ALLOC_NODES", AT(TEXT, submit_host), OF_RECORD},
    {0, "BatchFlag", "BATCH_FLAG", AT(NUMBER, is_batch), OF_LAUNCH},
    {0, "Cluster", "CLUSTER", AT(TEXT, cluster), OF_RECORD},
    {0, "cpus-per-task", "CPUS_PER_TASK", AT(NUMBER, asked.cpus_per_task), OF_REQUEST},
    {0, "DerivedEC", "DERIVED_EC", .fixed = "0"},
    {0, "EligibleTime", "ELIGIBLE_TIME", AT(DATE, eligible_s), OF_RECORD},
    {0, "exit_code", "EXIT_CODE", AT(NUMBER, wait_status), OF_RECORD},
    {0, "Gres", "TRES_PER_NODE", AT(TEXT, asked.per_node_or_none), OF_REQUEST},
    {0, "MaxCPUs", "MAX_CPUS", AT(NUMBER, cpus), OF_RECORD},
    {0, "MaxNodes", "MAX_NODES", AT(NUMBER, asked.nodes_max), OF_REQUEST},
    {0, "NTPerNode", "NTASKS_PER_NODE", AT(NUMBER, asked.tasks_per_node), OF_REQUEST},
    {0, "NumTasks", "TASKS", AT(NUMBER, asked.tasks), OF_REQUEST},
    {0, "PendingTime", "PENDING_TIME", AT(NUMBER, pending_s), OF_RECORD},
    {0, "Requeue", "REQUEUE", AT(NUMBER, requeues), OF_RECORD},
    {0, "RestartCnt", "RESTART_COUNT", AT(NUMBER, restarts), OF_RECORD},
    {0, "StdErr", "STDERR", AT(TEXT, error), OF_LAUNCH},
    {0, "StdIn", "STDIN", AT(TEXT, input), OF_LAUNCH},
    {0, "StdOut", "STDOUT", AT(TEXT, output), OF_LAUNCH},
    {0, "system_comment", "SYSTEM_COMMENT", AT(TEXT, explanation), OF_RECORD | OF_VERDICT},
    {0, "tres-alloc", "TRES_ALLOC", AT(TEXT, tres), OF_RECORD},
    {0, "tres-per-job", "TRES_PER_JOB", AT(TEXT, asked.per_job_or_none), OF_REQUEST},
    {0, "tres-per-task", "TRES_PER_TASK", AT(TEXT, asked.per_task_or_none), OF_REQUEST},

    /* What no job has here. */
    {0, "admin_comment", "ADMIN_COMMENT"},
    {0, "AllocSID", "ALLOC_SID", .fixed = "0"},
    {0, "AssocID", "ASSOC_ID", .fixed = "0"},
    {0, "BoardsPerNode", "BOARDS_PER_NODE", .fixed = "0"},
    {0, "BurstBuffer", "BURST_BUFFER"},
    {0, "BurstBufferState", "BURST_BUFFER_STATE"},
    {0, "ClusterFeature", "CLUSTER_FEATURES"},
    {0, "Container", "CONTAINER"},
    {0, "cpus-per-tres", "CPUS_PER_TRES", .fixed = "N/A"},
    {0, "Deadline", "DEADLINE", .fixed = "N/A"},
    {0, "DelayBoot", "DELAY_BOOT", .fixed = "0:00"},
    {0, "HetJobID", "HET_JOB_ID", .fixed = "N/A"},
    {0, "HetJobIDSet", "HET_JOB_ID_SET", .fixed = "N/A"},
    {0, "HetJobOffset", "HET_JOB_OFFSET", .fixed = "N/A"},
    {0, "LastSchedEval", "LAST_SCHED_EVAL", .fixed = "N/A"},
    {0, "MCSLabel", "MCSLABEL"},
    {0, "mem-per-tres", "MEM_PER_TRES", .fixed = "N/A"},
    {0, "MinTime", "TIME_MIN", .fixed = "0:00"},
    {0, "Network", "NETWORK"},
    {0, "NTPerBoard", "NTASKS_PER_BOARD", .fixed = "0"},
    {0, "NTPerCore", "NTASKS_PER_CORE", .fixed = "N/A"},
    {0, "NTPerSocket", "NTASKS_PER_SOCKET", .fixed = "N/A"},
    {0, "Origin", "ORIGIN", .fixed = "NA"},
    {0, "PreemptTime", "PREEMPT_TIME", .fixed = "N/A"},
    {0, "Prefer", "PREFER"},
    {0, "Profile", "PROFILE", .fixed = "NotSet"},
    {0, "Reboot", "REBOOT", .fixed = "0"},
    {0, "ReqSwitch", "REQ_SWITCH", .fixed = "0"},
    {0, "ResizeTime", "RESIZE_TIME", .fixed = "N/A"},
    {0, "SPerBoard", "SOCKETS_PER_BOARD", .fixed = "0"},
    {0, "tres-bind", "TRES_BIND", .fixed = "N/A"},
    {0, "tres-freq", "TRES_FREQ", .fixed = "N/A"},
    {0, "tres-per-socket", "TRES_PER_SOCKET", .fixed = "N/A"},
    {0, "Wait4Switch", "WAIT4SWITCH", .fixed = "0:00"},

    /* For scontrol. */
    {0, "member_of", NULL, AT(TEXT, member_of)},
    {0, "member_index", NULL, AT(TEXT, member_index)},
    {0, "run_host", NULL, AT(TEXT, run_host)},
    {0, "throttle", NULL, AT(TEXT, throttle), OF_RECORD},
    {0, "code_and_signal", NULL, AT(TEXT, exit_code), OF_RECORD},
    {0, "node_range", NULL, AT(TEXT, node_range), OF_REQUEST},
    {0, "mail_users", NULL, AT(TEXT, asked.mail_users), OF_REQUEST},
    {0, "mail_events", NULL, AT(TEXT, asked.mail_events), OF_REQUEST},
    {0, "included", NULL, AT(TEXT, asked.included), OF_REQUEST},
    {0, "excluded", NULL, AT(TEXT, asked.excluded), OF_REQUEST},
    {0, "memory_scope", NULL, AT(TEXT, asked.memory_scope), OF_REQUEST},
    {0, "per_job", NULL, AT(TEXT, asked.per_job), OF_REQUEST},
    {0, "per_node", NULL, AT(TEXT, asked.per_node), OF_REQUEST},
    {0, "per_task", NULL, AT(TEXT, asked.per_task), OF_REQUEST},
    {0},
};

struct job_filler {
    struct slurm_table *table;
    unsigned parts;
    char unit;
    struct row_verdicts verdicts;
    GHashTable *uids, *gids; /* Of text, by name. */
};

static int64_t limit_of(int64_t walltime_s)
{
    return slurm_is_unlimited(walltime_s) ? DURATION_INFINITE_S : walltime_s;
}

static void fill_ids(struct arena *arena, const struct queue_row *row, struct job_facts *facts)
{
    uint64_t id = row->overview->id;
    facts->number = (int64_t)job_number(id);
    facts->plain_id = row->places ? facts->number : (int64_t)row->overview->plain_id ?: facts->number;
    facts->id_order = facts->number << JOB_INDEX_BITS | (job_is_member(id) ? job_index(id) : 0);
    facts->id = slurm_job_id(arena, id);
    facts->index = "N/A";
    if (!job_is_member(id))
        return;
    facts->member_of = slurm_job_id(arena, job_number(id));
    facts->index = facts->member_index =
        row->places ? slurm_indices(arena, row->array, row->places) : strchr(facts->id, '_') + 1;
    if (row->places)
        facts->id = arena_printf(arena, "%s_[%s]", facts->member_of, facts->index);
}

static void fill_overview(struct arena *arena, const struct queue_row *row, struct job_facts *facts)
{
    const Waka__JobOverview *overview = row->overview;
    fill_ids(arena, row, facts);
    facts->name = overview->name;
    facts->user = overview->user;
    facts->partition = overview->queue;
    facts->state = slurm_state_name(row->state);
    facts->state_code = slurm_state_code(row->state);
    facts->nodes = overview->nodes;
    facts->hosts =
        overview->n_hosts ? slurm_hosts_in_order(arena, overview->hosts, overview->n_hosts) : "";
    facts->run_host = overview->n_hosts ? overview->hosts[0] : NULL;
    facts->batch_host = facts->run_host ?: "n/a";
    facts->elapsed_s = overview->elapsed_s;
    facts->limit_s = limit_of(overview->walltime_s);
    facts->left_s = facts->limit_s - (slurm_is_unlimited(facts->limit_s) ? 0 : facts->elapsed_s);
}

/* To Slurm a priority of 0 means a hold, so no other job's is shown below 1. */
static void fill_verdict(struct arena *arena, const struct queue_row *row,
                         const Waka__Waiting *verdict, struct job_facts *facts)
{
    facts->reason = row_reason(row, verdict);
    bool shows_reason = row->state == SLURM_PENDING || !g_str_equal(facts->reason, "None");
    facts->reason_or_hosts =
        shows_reason ? arena_keep(arena, g_strconcat("(", facts->reason, ")", NULL), g_free)
                     : facts->hosts;
    facts->priority = row->overview->holds & JOB_ALL_HOLDS ? 0
                      : verdict                            ? MAX(verdict->priority, 1)
                                                           : 1;
    facts->expected_s = verdict ? verdict->expected_start_s : 0;
    facts->explanation = verdict && *verdict->text ? verdict->text : NULL;
}

static void fill_times(struct cli *cli, const struct queue_row *row, struct job_facts *facts)
{
    const Waka__JobSpec *spec = row->job->spec;
    const Waka__JobStatus *status = row->job->status;
    bool waits = row->state == SLURM_PENDING;
    facts->submitted_s = spec->submitted_s;
    if (!waits || !status->holds || status->holds & HOLD(START_TIME))
        facts->eligible_s = MAX(spec->submitted_s + status->held_s, spec->not_before_s);
    facts->start_s = !waits                              ? status->started_s ?: status->ended_s
                     : status->holds == HOLD(START_TIME) ? spec->not_before_s
                     : status->booking                   ? status->booking->start_s
                                                         : facts->expected_s;
    facts->start_order = facts->start_s ?: NEVER_S;
    if (job_has_ended(status))
        facts->end_s = status->ended_s;
    else if (facts->start_s && !slurm_is_unlimited(spec->walltime_s))
        facts->end_s = facts->start_s + (waits ? 0 : status->suspended_s) + spec->walltime_s;
    facts->pending_s = MAX((waits ? cli->moment.now_s : facts->start_s) - spec->submitted_s, 0);
}

static const char *booked_hosts(struct arena *arena, const Waka__Booking *booking)
{
    Waka__JobStatus as_if_started = WAKA__JOB_STATUS__INIT;
    as_if_started.state = STATE(RUNNING);
    as_if_started.shares = booking->shares;
    as_if_started.n_shares = booking->n_shares;
    return slurm_job_hosts(arena, &as_if_started);
}

static const char *if_set(const char *text)
{
    return *text ? text : NULL;
}

static void fill_record(struct cli *cli, const struct queue_row *row, char unit,
                        struct job_facts *facts)
{
    struct arena *arena = cli->arena;
    const Waka__JobSpec *spec = row->job->spec;
    const Waka__JobStatus *status = row->job->status;
    facts->account = if_set(spec->account);
    facts->group = spec->group;
    facts->qos = slurm_qos_name(spec->qos);
    facts->reservation = if_set(spec->reservation);
    facts->comment = if_set(spec->comment);
    facts->submit_host = spec->submit_host;
    facts->cluster = cli->cluster_name;
    facts->requeues = !spec->not_rerunnable;
    facts->restarts = status->attempt - (status->attempt && row->state != SLURM_PENDING);
    facts->nice = -status->priority_offset;
    facts->explanation = facts->explanation ?: if_set(status->note);
    if (status->booking && row->state == SLURM_PENDING)
        facts->booked_hosts = booked_hosts(arena, status->booking);
    if (row->array && row->array->throttle)
        facts->throttle = arena_printf(arena, "%u", row->array->throttle);

    struct slurm_tres tres = slurm_job_tres(arena, row->job);
    facts->cpus = (int64_t)tres.cpus;
    facts->tres = slurm_tres_text(arena, &tres, SLURM_TRES_BY_KIND, unit);
    int exit_status = job_has_ended(status) && status->started_s ? status->exit_status : 0;
    facts->exit_code = slurm_exit_code(arena, exit_status);
    char *signal;
    facts->wait_status = g_ascii_strtoll(facts->exit_code, &signal, 10) << 8;
    facts->wait_status |= g_ascii_strtoll(signal + 1, NULL, 10);
    fill_times(cli, row, facts);
}

static void fill_request(struct arena *arena, const struct queue_row *row, struct job_facts *facts)
{
    facts->asked = asked_text_of(arena, row->job);
    bool is_range = !row->overview->n_hosts && facts->asked.nodes_max;
    facts->asked.nodes_max = is_range ? facts->asked.nodes_max : facts->nodes;
    facts->node_range = arena_printf(arena, is_range ? "%" PRId64 "-%" PRId64 : "%" PRId64,
                                     facts->nodes, facts->asked.nodes_max);
}

static const char *stream_path(struct arena *arena, const Waka__Job *job, char letter)
{
    Waka__Launch__Join join = job->spec->launch->join;
    if (join != WAKA__LAUNCH__JOIN__JOIN_NONE)
        letter = join == WAKA__LAUNCH__JOIN__JOIN_INTO_OUTPUT ? 'o' : 'e';
    struct job_stream stream = job_stream(arena, job->id, job->spec, letter);
    return arena_printf(arena, "%s%s", stream.path, stream.suffix);
}

/* The cluster tells these only to the owner and to administrators. */
static void fill_launch(struct arena *arena, const Waka__Job *job, struct job_facts *facts)
{
    const Waka__Launch *launch = job->spec->launch;
    facts->is_batch = !launch || !launch->interactive;
    if (!launch)
        return;
    facts->command = if_set(arena_text(arena, launch->script_path));
    for (size_t i = 0; facts->command && i < launch->n_arguments; i++)
        facts->command =
            arena_printf(arena, "%s %s", facts->command, arena_text(arena, launch->arguments[i]));
    facts->directory = if_set(arena_text(arena, launch->start_directory));
    if (launch->interactive)
        return;
    facts->input = if_set(arena_text(arena, launch->input_path)) ?: "/dev/null";
    facts->output = stream_path(arena, job, 'o');
    facts->error = stream_path(arena, job, 'e');
}

/* As this host knows the names. Each is looked up once. */
static void fill_owner(struct job_filler *filler, const Waka__JobSpec *spec,
                       struct job_facts *facts)
{
    if (!g_hash_table_contains(filler->uids, spec->user)) {
        const struct passwd *user = getpwnam(spec->user);
        g_hash_table_insert(filler->uids, g_strdup(spec->user),
                            g_strdup_printf("%u", user ? user->pw_uid : NOBODY));
    }
    if (!g_hash_table_contains(filler->gids, spec->group)) {
        const struct group *group = getgrnam(spec->group);
        g_hash_table_insert(filler->gids, g_strdup(spec->group),
                            g_strdup_printf("%u", group ? group->gr_gid : NOBODY));
    }
    facts->uid = g_hash_table_lookup(filler->uids, spec->user);
    facts->gid = g_hash_table_lookup(filler->gids, spec->group);
}

static void add_row(struct cli *cli, const struct queue_row *row, void *data)
{
    struct job_filler *filler = data;
    struct job_facts facts = {0};
    fill_overview(cli->arena, row, &facts);
    if (filler->parts & OF_VERDICT)
        fill_verdict(cli->arena, row, row_verdict(&filler->verdicts, row), &facts);
    if (filler->parts & OF_SHARE)
        facts.share = arena_printf(cli->arena, "%.14f", (double)facts.priority / UINT32_MAX);
    if (filler->parts & OF_RECORD)
        fill_record(cli, row, filler->unit, &facts);
    if (filler->parts & OF_REQUEST)
        fill_request(cli->arena, row, &facts);
    if (filler->parts & OF_LAUNCH)
        fill_launch(cli->arena, row->job, &facts);
    if (filler->parts & OF_OWNER)
        fill_owner(filler, row->job->spec, &facts);
    slurm_table_add(filler->table, &facts);
}

bool job_fields_fill(struct cli *cli, struct slurm_table *table, struct job_query query, char unit,
                     size_t *known, GError **error)
{
    struct job_filler filler = {
        table,
        slurm_table_shown_flags(table) | (slurm_table_sorted_flags(table) & ~OF_SHARE),
        unit,
        {cli, &query},
        arena_table_full(cli->arena, g_str_hash, g_str_equal, g_free, g_free),
        arena_table_full(cli->arena, g_str_hash, g_str_equal, g_free, g_free),
    };
    query.with_records = filler.parts & NEEDS_RECORD;
    return job_rows_visit(cli, &query, add_row, &filler, known, error);
}
