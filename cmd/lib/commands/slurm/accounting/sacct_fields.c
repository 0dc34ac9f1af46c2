#include "cmd/lib/commands/slurm/accounting/sacct_fields.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>

#include "cmd/lib/commands/slurm/accounting/step_records.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"
#include "sched/model/array.h"
#include "sched/resource/gres.h"

/* Defines a field's function, in which `row`, `run` and `step` are at hand. */
#define FIELD(name)                                                                                \
    static const char *name##_of(struct arena *arena, const struct sacct_row *row,                 \
                                 const Waka__PastRun *run, const Waka__StepRecord *step);          \
    static const char *name(struct arena *arena, const void *data)                                 \
    {                                                                                              \
        const struct sacct_row *row = data;                                                        \
        return name##_of(arena, row, row->record->run, row->step);                                 \
    }                                                                                              \
    static const char *name##_of(struct arena *arena, const struct sacct_row *row,                 \
                                 const Waka__PastRun *run, const Waka__StepRecord *step)

/* One that is a single expression: on every row, on the job's own, or on a measured step's. */
#define ANY_ROW(name, text)                                                                        \
    FIELD(name)                                                                                    \
    {                                                                                              \
        return text;                                                                               \
    }
#define JOB_ROW(name, text) ANY_ROW(name, step ? NULL : (text))
#define USAGE_ROW(name, text) ANY_ROW(name, step && step->usage ? (text) : NULL)

struct sacct_display sacct_display_new(struct cli *cli)
{
    return (struct sacct_display){
        slurm_calendar(cli),
        .uids = arena_table_full(cli->arena, g_str_hash, g_str_equal, g_free, g_free),
        .gids = arena_table_full(cli->arena, g_str_hash, g_str_equal, g_free, g_free)};
}

struct sacct_row sacct_row_of(const struct sacct_display *display,
                              const struct sacct_record *record, const Waka__StepRecord *step)
{
    const Waka__PastRun *run = record->run;
    struct sacct_row row = {
        display, record, step, run->started_s, record->is_live ? 0 : run->ended_s, run->elapsed_s};
    if (step && step->number != BATCH_STEP) {
        row.started_s = step->started_s;
        row.ended_s = step->ended_s;
        row.elapsed_s = MAX((step->ended_s ?: run->ended_s) - step->started_s, 0);
    }
    return row;
}

static const char *number(struct arena *arena, int64_t value)
{
    return arena_printf(arena, "%" PRId64, value);
}

/* Who */

/* "" for a name that this host does not know. */
static const char *id_of_name(GHashTable *known, const char *name, bool is_group)
{
    char *text = g_hash_table_lookup(known, name);
    if (text)
        return text;
    const struct passwd *user = is_group ? NULL : getpwnam(name);
    const struct group *group = is_group ? getgrnam(name) : NULL;
    text =
        user || group ? g_strdup_printf("%u", user ? user->pw_uid : group->gr_gid) : g_strdup("");
    g_hash_table_insert(known, g_strdup(name), text);
    return text;
}

static const char *with_step(struct arena *arena, const char *id, const Waka__StepRecord *step)
{
    return step ? arena_printf(arena, "%s.%s", id, step_label(arena, step)) : id;
}

FIELD(job_id)
{
    const Waka__Ranges *places = row->record->places;
    if (!places)
        return with_step(arena, slurm_job_id(arena, run->job), step);
    return arena_printf(arena, "%" PRIu64 "_[%s]", run->job,
                        slurm_indices(arena, run->spec->array, places));
}

ANY_ROW(raw_id, with_step(arena, number(arena, (int64_t)record_plain_id(row->record)), step))
ANY_ROW(job_name, step ? step->name : run->name)
ANY_ROW(account, run->account)
ANY_ROW(cluster, row->display->cluster)
JOB_ROW(user, run->user)
JOB_ROW(uid, id_of_name(row->display->uids, run->user, false))
JOB_ROW(group, run->group)
JOB_ROW(gid, id_of_name(row->display->gids, run->group, true))
JOB_ROW(partition, run->queue)
JOB_ROW(qos, slurm_qos_name(run->qos))
JOB_ROW(comment, run->spec ? run->spec->comment : NULL)
JOB_ROW(reservation, run->spec ? run->spec->reservation : NULL)
JOB_ROW(directory, run->spec && run->spec->launch
                       ? arena_text(arena, run->spec->launch->start_directory)
                       : NULL)

FIELD(constraints)
{
    const Waka__ResourceRequest *request = run->spec && !step ? run->spec->request : NULL;
    const char *text = NULL;
    for (size_t i = 0; request && i < request->n_features; i++)
        text = arena_printf(arena, "%s%s%s", text ?: "", i ? "&" : "", request->features[i]);
    return text;
}

/* How it ended */

static enum slurm_state step_state(const struct sacct_row *row)
{
    const Waka__StepRecord *step = row->step;
    if (!step->ended_s)
        return row->record->state;
    if (step->outcome == OUTCOME(FAILED) && step->exit_status >= RUN_SIGNALLED)
        return SLURM_CANCELLED;
    return slurm_state_in_phase(PHASE_COMPLETED, step->outcome);
}

FIELD(state)
{
    static const char by[] = "cancelled by ";
    const char *name = slurm_state_name(step ? step_state(row) : row->record->state);
    if (step || row->record->state != SLURM_CANCELLED || !g_str_has_prefix(run->note, by))
        return name;
    const char *actor = run->note + strlen(by);
    const char *id =
        id_of_name(row->display->uids, arena_substring(arena, actor, strcspn(actor, ": ")), false);
    return *id ? arena_printf(arena, "%s by %s", name, id) : name;
}

/* Of a job that was stopped, only the script's row has the signal. */
FIELD(exit_code)
{
    enum slurm_state ended = row->record->state;
    if (step)
        return slurm_exit_code(arena, step->exit_status);
    return slurm_exit_code(arena, ended == SLURM_FAILED || ended == SLURM_OUT_OF_MEMORY ||
                                          ended == SLURM_NODE_FAIL
                                      ? run->exit_status
                                      : 0);
}

FIELD(derived_exit_code)
{
    const GPtrArray *steps = row->record->steps;
    int highest = 0;
    for (unsigned i = 0; steps && i < steps->len; i++) {
        const Waka__StepRecord *other = steps->pdata[i];
        highest = MAX(highest, other->number == BATCH_STEP ? 0 : other->exit_status);
    }
    return step ? NULL : slurm_exit_code(arena, highest);
}

FIELD(reason)
{
    uint32_t holds = row->record->holds;
    return step                              ? NULL
           : holds & HOLD(USER)              ? "JobHeldUser"
           : holds & JOB_ALL_HOLDS           ? "JobHeldAdmin"
           : holds & HOLD(FAILED_DEPENDENCY) ? "DependencyNeverSatisfied"
           : holds & HOLD(DEPENDENCY)        ? "Dependency"
           : holds & HOLD(START_TIME)        ? "BeginTime"
                                             : "None";
}

/* What it holds */

/* History has licences among a run's other resources. */
static struct slurm_tres held_tres(struct arena *arena, const Waka__PastRun *run)
{
    struct slurm_tres tres = {run->procs, run->memory_mb, run->n_nodes, .charge = run->charge};
    tres.licences = run->spec ? run->spec->tokens : NULL;
    tres.n_licences = run->spec ? run->spec->n_tokens : 0;
    for (size_t i = 0; i < run->n_gres; i++)
        if (!gres_lists_base(tres.licences, tres.n_licences, run->gres[i]->name))
            arena_append(arena, &tres, gres, run->gres[i]);
    return tres;
}

static struct slurm_tres asked_tres(struct arena *arena, const Waka__PastRun *run)
{
    return run->spec && run->spec->n_chunks ? slurm_asked_tres(arena, run->spec)
                                            : held_tres(arena, run);
}

struct slurm_tres record_tres(struct arena *arena, const struct sacct_record *record)
{
    return record->run->n_nodes ? held_tres(arena, record->run) : asked_tres(arena, record->run);
}

static struct slurm_tres row_tres(struct arena *arena, const struct sacct_row *row)
{
    const Waka__StepRecord *step = row->step;
    if (!step)
        return record_tres(arena, row->record);
    Waka__Resources gpus = WAKA__RESOURCES__INIT;
    if (step->gpus)
        gres_add(arena, &gpus, GRES_GPUS, step->gpus);
    return (struct slurm_tres){step->procs, step->memory_mb, step->node_count,
                               gpus.gres,   gpus.n_gres,     .is_unbilled = true};
}

static char memory_unit(const struct sacct_display *display)
{
    return (char)(display->unit ?: display->keeps_units ? 'M' : 0);
}

static const char *tres_text(struct arena *arena, const struct sacct_row *row,
                             struct slurm_tres tres)
{
    return slurm_tres_text(arena, &tres, SLURM_TRES_BY_NAME, memory_unit(row->display));
}

FIELD(asked_memory)
{
    uint64_t size_mb = asked_tres(arena, run).memory_mb ?: run->memory_mb;
    return step ? NULL : slurm_size(arena, size_mb * 1024, memory_unit(row->display));
}

ANY_ROW(cpus, number(arena, (int64_t)row_tres(arena, row).cpus))
ANY_ROW(nodes, number(arena, (int64_t)row_tres(arena, row).nodes))
ANY_ROW(held_nodes, run->n_nodes ? nodes(arena, row) : "0")
ANY_ROW(held_resources, run->n_nodes ? tres_text(arena, row, row_tres(arena, row)) : NULL)
ANY_ROW(asked_cpus, step ? cpus(arena, row) : number(arena, (int64_t)asked_tres(arena, run).cpus))
ANY_ROW(asked_nodes,
        step ? nodes(arena, row) : number(arena, (int64_t)asked_tres(arena, run).nodes))
JOB_ROW(asked_resources, tres_text(arena, row, asked_tres(arena, run)))
ANY_ROW(tasks, step ? number(arena, step->tasks) : NULL)
ANY_ROW(node_list, step           ? step->nodes
                   : run->n_nodes ? slurm_hosts(arena, run->nodes, run->n_nodes)
                                  : "None assigned")

/* When */

static const char *date(struct arena *arena, const struct sacct_row *row, int64_t time_s)
{
    return slurm_date(arena, &row->display->calendar, time_s, "Unknown");
}

/* 0 for a job that is on hold, or was until it ended. */
static int64_t eligible_s(const struct sacct_record *record)
{
    const Waka__PastRun *run = record->run;
    if (record->holds)
        return record->holds == HOLD(START_TIME) ? run->spec->not_before_s : 0;
    int64_t time_s = run->submitted_s + run->held_s;
    bool was_held = !record->is_live && !run->started_s && run->held_s && time_s >= run->ended_s;
    return was_held ? 0 : MIN(time_s, run->started_s ?: run->ended_s);
}

static int64_t waited_s(const struct sacct_record *record)
{
    const Waka__PastRun *run = record->run;
    return record->holds || !eligible_s(record)
               ? 0
               : (run->started_s ?: run->ended_s) - eligible_s(record);
}

static int64_t times_cpus(struct arena *arena, const struct sacct_row *row, int64_t duration_s)
{
    return duration_s * (int64_t)row_tres(arena, row).cpus;
}

ANY_ROW(submit, date(arena, row, step ? step->started_s : run->submitted_s))
ANY_ROW(eligible, date(arena, row, step ? step->started_s : eligible_s(row->record)))
ANY_ROW(start, row->started_s || row->record->is_live ? date(arena, row, row->started_s) : "None")
ANY_ROW(end, date(arena, row, row->ended_s))
ANY_ROW(elapsed, slurm_duration(arena, row->elapsed_s))
ANY_ROW(elapsed_raw, number(arena, row->elapsed_s))
ANY_ROW(cpu_time, slurm_duration(arena, times_cpus(arena, row, row->elapsed_s)))
ANY_ROW(cpu_time_raw, number(arena, times_cpus(arena, row, row->elapsed_s)))
JOB_ROW(waited, slurm_duration(arena, waited_s(row->record)))
JOB_ROW(waited_cpu, slurm_duration(arena, times_cpus(arena, row, waited_s(row->record))))
JOB_ROW(waited_cpu_raw, number(arena, times_cpus(arena, row, waited_s(row->record))))
JOB_ROW(time_limit,
        slurm_is_unlimited(run->walltime_s) ? "UNLIMITED" : slurm_duration(arena, run->walltime_s))
JOB_ROW(time_limit_raw, slurm_is_unlimited(run->walltime_s)
                            ? "UNLIMITED"
                            : number(arena, (run->walltime_s + 59) / 60))

FIELD(suspended)
{
    bool is_whole_run = run->started_s && (!step || step->number == BATCH_STEP);
    return slurm_duration(
        arena, is_whole_run ? MAX(run->ended_s - run->started_s - run->elapsed_s, 0) : 0);
}

/* What it used */

static uint64_t system_ms(const struct sacct_row *row)
{
    if (row->step)
        return row->step->usage ? row->step->usage->system_ms : 0;
    uint64_t sum_ms = 0;
    for (unsigned i = 0; row->record->steps && i < row->record->steps->len; i++) {
        const Waka__StepRecord *step = row->record->steps->pdata[i];
        sum_ms += step->usage ? step->usage->system_ms : 0;
    }
    return sum_ms;
}

static uint64_t total_ms(const struct sacct_row *row)
{
    const Waka__RunUsage *whole = row->record->run->usage;
    if (!row->step)
        return MAX(whole ? whole->cpu_ms : 0, system_ms(row));
    return row->step->usage ? row->step->usage->user_ms + system_ms(row) : 0;
}

static const char *cpu_text(struct arena *arena, uint64_t cpu_ms)
{
    return cpu_ms ? slurm_cpu_time(arena, cpu_ms) : "00:00:00";
}

static const char *size_text(struct arena *arena, const struct sacct_row *row, uint64_t size_kb)
{
    return row->display->keeps_units && !row->display->unit
               ? number(arena, (int64_t)size_kb * 1024)
               : slurm_size(arena, size_kb, row->display->unit);
}

/* Of all its tasks together, or of the mean task. */
static const char *usage_text(struct arena *arena, const struct sacct_row *row, uint32_t divisor)
{
    return arena_printf(arena, "cpu=%s,mem=%s",
                        slurm_duration(arena, (int64_t)(total_ms(row) / divisor / 1000)),
                        size_text(arena, row, row->step->usage->peaks_kb / divisor));
}

ANY_ROW(total_cpu, cpu_text(arena, total_ms(row)))
ANY_ROW(user_cpu, cpu_text(arena, total_ms(row) - system_ms(row)))
ANY_ROW(system_cpu, cpu_text(arena, system_ms(row)))
USAGE_ROW(mean_cpu, slurm_duration(arena, (int64_t)(total_ms(row) / MAX(step->tasks, 1) / 1000)))
USAGE_ROW(mean_rss, size_text(arena, row, step->usage->peaks_kb / MAX(step->tasks, 1)))
USAGE_ROW(max_rss, size_text(arena, row, step->usage->task_peak_kb))
USAGE_ROW(max_rss_node, step->usage->peak_node)
USAGE_ROW(max_rss_task, number(arena, step->usage->peak_rank))
USAGE_ROW(mean_usage, usage_text(arena, row, MAX(step->tasks, 1)))
USAGE_ROW(total_usage, usage_text(arena, row, 1))
USAGE_ROW(max_usage, arena_printf(arena, "mem=%s", max_rss(arena, row)))
USAGE_ROW(max_usage_node, arena_printf(arena, "mem=%s", step->usage->peak_node))
USAGE_ROW(max_usage_task, arena_printf(arena, "mem=%u", step->usage->peak_rank))

const struct table_field sacct_fields[] = {
    {"Account", 10, account},
    {"AdminComment", 15},
    {"AllocCPUS", 10, cpus},
    {"AllocNodes", 10, held_nodes},
    {"AllocTRES", 10, held_resources},
    {"AssocID", 7},
    {"AveCPU", 10, mean_cpu},
    {"AveCPUFreq", 10},
    {"AveDiskRead", 14},
    {"AveDiskWrite", 14},
    {"AvePages", 10},
    {"AveRSS", 10, mean_rss},
    {"AveVMSize", 10},
    {"BlockID", 16},
    {"Cluster", 10, cluster},
    {"Comment", 14, comment},
    {"Constraints", 19, constraints},
    {"ConsumedEnergy", 14},
    {"ConsumedEnergyRaw", 17},
    {"Container", 19},
    {"CPUTime", 10, cpu_time},
    {"CPUTimeRAW", 10, cpu_time_raw},
    {"DBIndex", 10},
    {"DerivedExitCode", 15, derived_exit_code},
    {"Elapsed", 10, elapsed},
    {"ElapsedRaw", 10, elapsed_raw},
    {"Eligible", 19, eligible},
    {"End", 19, end},
    {"ExitCode", 8, exit_code},
    {"Flags", 19},
    {"GID", 6, gid},
    {"Group", 9, group},
    {"JobID", -12, job_id},
    {"JobIDRaw", -12, raw_id},
    {"JobName", 10, job_name},
    {"Layout", 9},
    {"MaxDiskRead", 12},
    {"MaxDiskReadNode", 15},
    {"MaxDiskReadTask", 15},
    {"MaxDiskWrite", 12},
    {"MaxDiskWriteNode", 16},
    {"MaxDiskWriteTask", 16},
    {"MaxPages", 8},
    {"MaxPagesNode", 12},
    {"MaxPagesTask", 14},
    {"MaxRSS", 10, max_rss},
    {"MaxRSSNode", 10, max_rss_node},
    {"MaxRSSTask", 10, max_rss_task},
    {"MaxVMSize", 10},
    {"MaxVMSizeNode", 14},
    {"MaxVMSizeTask", 14},
    {"McsLabel", 12},
    {"MinCPU", 10},
    {"MinCPUNode", 10},
    {"MinCPUTask", 10},
    {"NCPUS", 10, cpus},
    {"NNodes", 8, nodes},
    {"NodeList", 15, node_list},
    {"NTasks", 8, tasks},
    {"Partition", 10, partition},
    {"Priority", 10},
    {"QOS", 10, qos},
    {"QOSRAW", 6},
    {"Reason", 22, reason},
    {"ReqCPUFreq", 10},
    {"ReqCPUFreqGov", 13},
    {"ReqCPUFreqMax", 13},
    {"ReqCPUFreqMin", 13},
    {"ReqCPUS", 8, asked_cpus},
    {"ReqMem", 10, asked_memory},
    {"ReqNodes", 8, asked_nodes},
    {"ReqTRES", 10, asked_resources},
    {"Reservation", 20, reservation},
    {"ReservationId", 8},
    {"Reserved", 10, waited},
    {"ResvCPU", 10, waited_cpu},
    {"ResvCPURAW", 10, waited_cpu_raw},
    {"Start", 19, start},
    {"State", 10, state},
    {"Submit", 19, submit},
    {"SubmitLine", 20},
    {"Suspended", 10, suspended},
    {"SystemComment", 15},
    {"SystemCPU", 10, system_cpu},
    {"Timelimit", 10, time_limit},
    {"TimelimitRaw", 10, time_limit_raw},
    {"TotalCPU", 10, total_cpu},
    {"TRESUsageInAve", 14, mean_usage},
    {"TRESUsageInMax", 14, max_usage},
    {"TRESUsageInMaxNode", 18, max_usage_node},
    {"TRESUsageInMaxTask", 18, max_usage_task},
    {"TRESUsageInMin", 14},
    {"TRESUsageInMinNode", 18},
    {"TRESUsageInMinTask", 18},
    {"TRESUsageInTot", 14, total_usage},
    {"TRESUsageOutAve", 15},
    {"TRESUsageOutMax", 15},
    {"TRESUsageOutMaxNode", 19},
    {"TRESUsageOutMaxTask", 19},
    {"TRESUsageOutMin", 15},
    {"TRESUsageOutMinNode", 19},
    {"TRESUsageOutMinTask", 19},
    {"TRESUsageOutTot", 15},
    {"UID", 6, uid},
    {"User", 9, user},
    {"UserCPU", 10, user_cpu},
    {"WCKey", 10},
    {"WCKeyID", 10},
    {"WorkDir", 20, directory},
    {0},
};
