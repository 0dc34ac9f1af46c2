/* What scontrol shows of jobs, nodes, partitions and the cluster. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/slurm/queue/changes.h"
#include "cmd/lib/commands/slurm/queue/job_fields.h"
#include "cmd/lib/commands/slurm/queue/node_fields.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "cmd/lib/commands/slurm/queue/scontrol.h"
#include "cmd/lib/commands/slurm/style.h"
#include "proto/base/idioms.h"
#include "sched/model/array.h"

static const char job_template[] =
    "JobId={JobID}{ ArrayJobId=|member_of}{ ArrayTaskId=|member_index}"
    "{ ArrayTaskThrottle=|throttle} JobName={Name}\n"
    "UserId={UserName}({UserID}) GroupId={GroupName}({GroupID}) MCS_label=N/A\n"
    "Priority={PriorityLong} Nice={Nice} Account={Account} QOS={QOS}\n"
    "JobState={State} Reason={Reason} Dependency={Dependency}\n"
    "Requeue={Requeue} Restarts={RestartCnt} BatchFlag={BatchFlag} Reboot=0 "
    "ExitCode={code_and_signal}\n"
    "RunTime={TimeUsed} TimeLimit={TimeLimit} TimeMin=N/A\n"
    "SubmitTime={SubmitTime} EligibleTime={EligibleTime}\n"
    "AccrueTime={AccrueTime}\n"
    "StartTime={StartTime} EndTime={EndTime} Deadline=N/A\n"
    "SuspendTime=None SecsPreSuspend=0 LastSchedEval=Unknown Scheduler=Main\n"
    "Partition={Partition} AllocNode:Sid={AllocNodes}:0\n"
    "ReqNodeList={included} ExcNodeList={excluded}\n"
    "NodeList={NodeList}{ SchedNodeList=|SchedNodes}{\nBatchHost=|run_host}\n"
    "NumNodes={node_range} NumCPUs={NumCPUs} NumTasks={NumTasks} CPUs/Task={cpus-per-task} "
    "ReqB:S:C:T=0:0:*:*\n"
    "TRES={tres-alloc}\n"
    "Socks/Node=* NtasksPerN:B:S:C={NTPerNode}:0:*:* CoreSpec=*\n"
    "MinCPUsNode={MinCpus} MinMemory{memory_scope}={MinMemory} MinTmpDiskNode=0\n"
    "Features={Feature} DelayBoot=00:00:00{\nReservation=|Reservation}\n"
    "OverSubscribe={OverSubscribe} Contiguous=0 Licenses={Licenses} Network=(null)\n"
    "Command={Command}\n"
    "WorkDir={WorkDir}{\nSystemComment=|system_comment}{\nComment=|Comment}"
    "{\nStdErr=|StdErr}{\nStdIn=|StdIn}{\nStdOut=|StdOut}\n"
    "Power={\nTresPerJob=|per_job}{\nTresPerNode=|per_node}{\nTresPerTask=|per_task}"
    "{\nMailUser=|mail_users}{ MailType=|mail_events}\n";

static const char node_template[] =
    "NodeName={NodeHost} CoresPerSocket={Cores} \n"
    "CPUAlloc={cpus_used} CPUEfctv={CPUs} CPUTot={CPUs} CPULoad=N/A\n"
    "AvailableFeatures={Features}\n"
    "ActiveFeatures={Features}\n"
    "Gres={Gres}\n"
    "NodeAddr={NodeHost} NodeHostName={NodeHost} Version={Version}\n"
    "RealMemory={Memory} AllocMem={AllocMem} FreeMem=N/A Sockets={Sockets} Boards=1\n"
    "State={whole_state} ThreadsPerCore={Threads} TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A"
    "{\nPartitions=|partitions} \n"
    "BootTime=None SlurmdStartTime=None\n"
    "CfgTRES={node_tres}\n"
    "AllocTRES={tres_used}{\nReason=|why}";

static const char partition_template[] =
    "PartitionName={PartitionName}\n"
    "{access}\n"
    "AllocNodes=ALL Default={is_default} QoS=N/A\n"
    "DefaultTime={default_limit} DisableRootJobs=NO ExclusiveUser={is_user_exclusive} GraceTime=0 "
    "Hidden=NO\n"
    "MaxNodes={nodes_max} MaxTime={Time} MinNodes={nodes_min} LLN=NO "
    "MaxCPUsPerNode={MaxCPUsPerNode}\n"
    "Nodes={NodeList}\n"
    "PriorityJobFactor={PriorityJobFactor} PriorityTier={PriorityTier} RootOnly=NO ReqResv=NO "
    "OverSubscribe={OverSubscribe}\n"
    "OverTimeLimit=NONE PreemptMode={PreemptMode}\n"
    "State={partition_state} TotalCPUs={total_cpus} TotalNodes={Nodes} SelectTypeParameters=NONE\n"
    "JobDefaults=(null)\n"
    "{memory_limits}\n"
    "TRES={tres}";

static struct slurm_table *table_of(struct scontrol *scontrol, const struct slurm_field *fields,
                                    const char *template)
{
    struct slurm_wording wording = {scontrol->calendar, "Unknown", "UNLIMITED", true};
    struct slurm_table *table = slurm_table_new(scontrol->cli, fields, wording);
    slurm_table_use_template(table, scontrol_template(scontrol, template));
    return table;
}

/* As in Slurm, the line goes to standard output. */
static bool report_missing(struct cli *cli, const char *kind, const char *name)
{
    cli_print(cli, "%s %s not found\n", kind, cli_one_line(cli, name));
    cli->exit_status = EXIT_REFUSED;
    return true;
}

/* Jobs */

bool scontrol_show_jobs(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    struct job_query query = {*words ? arena_items(cli->arena, struct slurm_id) : NULL,
                              SLURM_ALL_STATES};
    for (; *words; words++)
        if (!slurm_ids_parse(cli->arena, *words, query.ids, error))
            return false;
    struct slurm_table *table = table_of(scontrol, slurm_job_fields, job_template);
    slurm_table_sort_by(table, "i");
    size_t known;
    if (!job_fields_fill(cli, table, query, 0, &known, error))
        return slurm_fail_loading(cli, "jobs", error);
    if (slurm_table_flush(table))
        return true;
    if (query.ids)
        slurm_report(cli, "slurm_load_jobs error: Invalid job id specified");
    else
        cli_print(cli, "No jobs in the system\n");
    return true;
}

static bool save_script(const char *path, ProtobufCBinaryData script, GError **error)
{
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(script.data, 1, script.len, file) == script.len;
    return (file && fclose(file) == 0 && is_written) || fail_errno(error, "%s", path);
}

bool scontrol_write_script(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    GArray *ids = arena_items(cli->arena, struct slurm_id);
    if (!slurm_ids_parse(cli->arena, *words ?: "", ids, error))
        return false;
    if (ids->len != 1)
        return fail_usage(error, "the form is: scontrol write batch_script JOB [FILE|-]");
    Waka__JobId job = WAKA__JOB_ID__INIT;
    job.id = g_array_index(ids, struct slurm_id, 0).job;
    g_autoptr(GError) cause = NULL;
    const Waka__Reply *reply = cli_ask_verb(cli, job, script, &job, &cause);
    if (!reply)
        return fail(error, REFUSED, "job script retrieval failed: %s",
                    changes_refusal_text(cli->arena, cause));

    ProtobufCBinaryData script = reply->job->script->script;
    const char *id = slurm_job_id(cli->arena, job.id);
    const char *path = words[1] ?: arena_printf(cli->arena, "slurm-%s.sh", id);
    if (!script.len)
        return fail(error, NOT_FOUND, "job %s has no script, or no longer has", id);
    if (g_str_equal(path, "-"))
        return fwrite(script.data, 1, script.len, cli->out) == script.len ||
               fail_errno(error, "standard output");
    if (cli->is_simulated)
        return fail(error, UNSUPPORTED, "a scenario cannot write files");
    if (!save_script(path, script, error))
        return false;
    cli_print(cli, "batch script for job %s written to %s\n", id, path);
    return true;
}

/* Nodes and partitions */

/* For each node, or NULL for one that is in none. */
static const char **partitions_of_nodes(struct arena *arena, const struct slurm_site *site)
{
    const char **lists = arena_array(arena, const char *, site->nodes->len + 1);
    for (size_t class = 0; class < site->list->n_classes; class ++) {
        const char *name = site->list->classes[class]->name;
        for (unsigned i = 0; i < site->members[class]->len; i++) {
            const char **list = &lists[GPOINTER_TO_UINT(site->members[class]->pdata[i])];
            *list = *list ? arena_printf(arena, "%s,%s", *list, name) : name;
        }
    }
    return lists;
}

static void report_missing_nodes(struct cli *cli, char **names, const GPtrArray *nodes)
{
    GHashTable *found = arena_table(cli->arena, g_str_hash, g_str_equal);
    for (unsigned i = 0; i < nodes->len; i++)
        g_hash_table_add(found, ((Waka__NodeView *)nodes->pdata[i])->node->name);
    for (; *names; names++)
        if (!g_hash_table_contains(found, *names))
            report_missing(cli, "Node", *names);
}

bool scontrol_show_nodes(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    char **names = NULL;
    if (*words &&
        !(names = slurm_hosts_parse(cli->arena, kept(cli, g_strjoinv(",", (char **)words)), error)))
        return false;
    struct slurm_site site;
    if (!slurm_site_fetch(cli, names, &site, error))
        return slurm_fail_loading(cli, "node", error);
    struct slurm_table *table = table_of(scontrol, slurm_node_fields, node_template);
    const char **partitions = partitions_of_nodes(cli->arena, &site);
    for (unsigned i = 0; i < site.nodes->len; i++) {
        g_autoptr(Arena) arena = arena_new();
        struct node_line node = {&site, NULL, (void *[]){GUINT_TO_POINTER(i)}, 1, partitions[i]};
        slurm_table_add(table, node_line_record(arena, &node));
        slurm_table_flush(table);
    }
    if (names && site.nodes->len < g_strv_length(names))
        report_missing_nodes(cli, names, site.nodes);
    return true;
}

bool scontrol_show_partitions(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    struct slurm_site site;
    if (!slurm_site_fetch(cli, NULL, &site, error))
        return slurm_fail_loading(cli, "partitions", error);
    struct slurm_table *table = table_of(scontrol, slurm_node_fields, partition_template);
    for (size_t i = 0; i < site.list->n_classes; i++) {
        g_autoptr(Arena) arena = arena_new();
        struct node_line partition = {&site, site.list->classes[i], site.members[i]->pdata,
                                      site.members[i]->len};
        if (!*words || g_str_equal(*words, partition.class->name))
            slurm_table_add(table, node_line_record(arena, &partition));
    }
    return slurm_table_flush(table) || !*words || report_missing(cli, "Partition", *words);
}

/* The cluster */

bool scontrol_show_licences(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    const Waka__Reply *reply = cli_ask_verb(cli, licence, list, NOTHING, error);
    if (!reply)
        return slurm_fail_loading(cli, "licenses", error);
    const Waka__Licences *list = reply->licence->list;
    if (!list->n_licences)
        cli_print(cli, "No licenses configured in Slurm.\n");
    for (size_t i = 0; i < list->n_licences; i++) {
        const Waka__Licence *licence = list->licences[i];
        uint32_t used = licence->held + (licence->outside ? licence->outside->count : 0);
        if (!*words || g_str_equal(*words, licence->name))
            cli_print(cli, "LicenseName=%s%sTotal=%u Used=%u Free=%u Reserved=0 Remote=no\n",
                      licence->name, scontrol->on_one_line ? " " : "\n    ", licence->total, used,
                      licence->total - MIN(used, licence->total));
    }
    return true;
}

/* Any replica stands for the controller, if it can reach a leader. */
bool scontrol_ping(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    bool is_up = cli_ask_time(cli, error);
    cli_print(cli, "Slurmctld(primary) at %s is %s\n", cli->cluster_name ?: cli->host,
              is_up ? "UP" : "DOWN");
    return is_up;
}

/* Only what users' programs go by. Administrators have `waka config show`. */
bool scontrol_show_config(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    struct arena *arena = cli->arena;
    const Waka__Reply *reply = cli_ask_verb(cli, job, classes, NOTHING, error);
    if (!reply)
        return slurm_fail_loading(cli, "ctl_conf", error);
    const Waka__ClassList *site = reply->job->classes;
    const char *const settings[][2] = {
        {"AccountingStorageType", "accounting_storage/slurmdbd"},
        {"ClusterName", cli->cluster_name},
        {"JobRequeue", "1"},
        {"KillWait", arena_printf(arena, "%" PRId64 " sec", site->kill_delay_s)},
        {"MaxArraySize", arena_printf(arena, "%d", ARRAY_PLAIN_IDS_MAX)},
        {"MinJobAge", arena_printf(arena, "%" PRId64 " sec", site->keep_completed_s)},
        {"OverTimeLimit", arena_printf(arena, "%" PRId64 " min", site->overrun_s / 60)},
        {"PreemptMode", site->preempt_policy},
        {"PriorityType", "priority/multifactor"},
        {"SchedulerType", site->backfills ? "sched/backfill" : "sched/builtin"},
        {"SelectType", "select/cons_tres"},
        {"SlurmdTimeout", arena_printf(arena, "%" PRId64 " sec", site->node_lost_s)},
        {"SLURM_VERSION", SLURM_VERSION},
        {"WAKA_VERSION", WAKA_VERSION},
    };
    cli_print(cli, "Configuration data as of %s\n",
              slurm_date(arena, &scontrol->calendar, cli->moment.now_s, "Unknown"));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (!*words || g_ascii_strcasecmp(*words, settings[i][0]) == 0)
            cli_print(cli, "%-23s = %s\n", settings[i][0], settings[i][1]);
    return true;
}
