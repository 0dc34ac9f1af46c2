/* The settings of slurm.conf that are for the whole cluster. */
#include <string.h>

#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"

static const char *as_hook(struct arena *arena, const char *value)
{
    return *value == '/' ? slurm_as_name(arena, strrchr(value, '/') + 1) : NULL;
}

static const char *as_interval(struct arena *arena, const char *value)
{
    return import_as_count(arena, value) ? slurm_as_seconds(arena, value) : NULL;
}

static const char *as_opposite(struct arena *arena, const char *value)
{
    return attribute_is_true(&(struct foreign_attribute){.value = value}) ? "FALSE" : "TRUE";
}

/* `matlab:10,abaqus*2,comsol`. */
static const char *as_licences(struct arena *arena, const char *value)
{
    char **licences = import_split(arena, value);
    GPtrArray *written = arena_list(arena);
    for (char **each = licences; *each; each++) {
        char *count = arena_printf(arena, "%s", *each);
        const char *name = strsep(&count, ":*");
        if (!is_plain_name(name) || (count && !import_as_count(arena, count)))
            return NULL;
        g_ptr_array_add(written, arena_printf(arena, "%s:%s", name, count ?: "1"));
    }
    g_ptr_array_add(written, NULL);
    return *licences ? arena_keep(arena, g_strjoinv(",", (char **)written->pdata), g_free) : NULL;
}

#define HOOK_FOLDER "put the program in /etc/waka/hooks on each node, which is offline until then"

static const struct import_mapping carried[] = {
    {"FirstJobId", .usual = "1"},
    {"FirstJobId", "SCHEDCFG[waka] MINJOBID=", import_as_count},
    {"KillWait", "JOBKILLDELAY ", slurm_as_seconds},
    {"UnkillableStepTimeout", "JOBKILLTIMEOUT ", as_interval},
    {"MinJobAge", "KEEPCOMPLETED ", as_interval},
    {"OverTimeLimit", "JOBMAXOVERRUN ", slurm_as_time},
    {"SlurmdTimeout", "NODELOSTTIME ", as_interval},
    {"DisableRootJobs", "ALLOWROOTJOBS ", as_opposite},
    {"Licenses", "NODECFG[GLOBAL] GRES=", as_licences},
    {"DefMemPerCPU DefMemPerNode MaxMemPerCPU DefCpuPerGPU HealthCheckInterval", .usual = "0"},
    {"DefMemPerCPU", "CLASSCFG[DEFAULT] DEFAULT.PMEM=", slurm_as_size},
    {"DefMemPerNode", "CLASSCFG[DEFAULT] DEFAULT.MEM=", slurm_as_size,
     .why = "this default is for the whole job, not for each of its nodes"},
    {"MaxMemPerCPU", "CLASSCFG[DEFAULT] MAX.PMEM=", slurm_as_size,
     .why = "a job that asks for more is refused, where Slurm gave it more processors"},
    {"DefCpuPerGPU", "CLASSCFG[DEFAULT] DEFAULT.PROCPERGPU=", import_as_count},
    {"Prolog", "NODECFG[DEFAULT] PROLOGUE=", as_hook, .why = HOOK_FOLDER},
    {"Epilog", "NODECFG[DEFAULT] EPILOGUE=", as_hook, .why = HOOK_FOLDER},
    {"RebootProgram", "NODECFG[DEFAULT] REBOOTPROGRAM=", as_hook, .why = HOOK_FOLDER},
    {"HealthCheckProgram", "NODECFG[DEFAULT] HEALTHCHECK=", as_hook,
     .why = HOOK_FOLDER "; its exit status says whether the node is well"},
    {"HealthCheckInterval", "NODECFG[DEFAULT] HEALTHCHECKINTERVAL=", as_interval},
    {0},
};

static const struct import_mapping power_saving[] = {
    {"SuspendProgram", "NODESUSPENDPROGRAM ", import_as_path},
    {"ResumeProgram", "NODERESUMEPROGRAM ", import_as_path},
    {"SuspendTime", "NODEIDLEPOWERTHRESHOLD ", as_interval},
    {"SuspendTimeout", "NODESUSPENDTIME ", as_interval},
    {"ResumeTimeout", "NODERESUMETIME ", as_interval},
    {0},
};

static const struct import_mapping verdicts[] = {
    /* Addresses, paths, logs, and the plugins and intervals of Slurm's own workings. */
    {"ClusterName Control* Backup* Slurmctld* Slurmd* SlurmUser SlurmSchedLog* Auth* Cred* Crypto* "
     "JobCredential* StateSaveLocation PluginDir DebugFlags LogTimeFormat MessageTimeout "
     "TCPTimeout "
     "BatchStartTimeout CompleteWait EioTimeout GetEnvTimeout KeepAliveTime EpilogMsgTime "
     "TreeWidth "
     "RoutePlugin CommunicationParameters CacheGroups GroupUpdate* FastSchedule ProctrackType "
     "TaskPlugin* LaunchType JobAcctGather* JobComp* DefaultStorage* AccountingStorageType "
     "AccountingStorageHost AccountingStorageBackupHost AccountingStoragePort "
     "AccountingStoragePass "
     "AccountingStorageUser AccountingStorageLoc AccountingStorageTRES AccountingStore* GresTypes "
     "MpiDefault MpiParams SrunPortRange TopologyPlugin TopologyParam MaxJobId SchedulerPort "
     "SchedulerTimeSlice AcctGatherNodeFreq TmpFS PriorityCalcPeriod ResumeTimeout SuspendTimeout "
     "ResumeRate SuspendRate",
     .usual = "*"},
    {"InactiveLimit WaitTime VSizeFactor UsePAM", .usual = "0 no"},
    {"KillOnBadExit", .usual = "0", .why = "set SLURM_KILL_BAD_EXIT=1 in the login profile"},
    {"AcctGather*", .usual = "acct_gather_energy/none acct_gather_filesystem/none",
     .why = "Waka counts only processors, memory and GPUs"},
    {"SwitchType", .usual = "switch/none"},
    {"ReturnToService", .usual = "1 2",
     .why = "a node that comes back and is well gets jobs again"},
    {"EnforcePartLimits", .usual = "ALL ANY YES",
     .why = "a job over its class's limits is refused, and does not wait for ever"},
    {"JobRequeue", .usual = "1",
     .why = "a job is run again if its node is lost, unless it says --no-requeue"},
    {"JobFileAppend", .usual = "0", .why = "output is replaced, and a requeued job appends"},
    {"MaxArraySize MaxJobCount MaxStepCount MaxTasksPerNode",
     .why = "Waka's own limits are in the manual; MAXSUBMITJOBS caps a user's jobs"},
    {"JobSubmitPlugins CliFilterPlugins",
     .why = "write it again as SUBMITCFG rules, or as a SUBMITFILTERPROGRAM"},
    {"PrivateData", .why = "everybody sees every job, though not its script or environment"},
    {"PrologSlurmctld EpilogSlurmctld", .why = "hooks run only on nodes; see `waka events`"},
    {"TaskProlog TaskEpilog SrunProlog SrunEpilog", .why = "hooks run for a job, not for a step"},
    {"PrologFlags", .why = "every node of a job runs the prologue first, and X11 is not forwarded"},
    {"PropagateResourceLimits", .usual = "NONE"},
    {"PropagateResourceLimits*", .why = "a job has the limits of its node's limits.conf"},
    {"HealthCheckNodeState", .usual = "ANY*", .why = "the check runs on busy nodes too"},
    {"DefMemPerGPU", .why = "memory has a default for each processor: DEFAULT.PMEM"},
    {"Suspend* Resume*", .why = "power saving needs both programs and a SuspendTime; "
                                "NODECFG POWERPOLICY=STATIC exempts a node"},
    {"CpuFreq*", .why = "Waka does not set the processors' frequency"},
    {0},
};

/* Each on a line of its own. */
static void write_lines(struct import_writer *writer, const struct foreign_object *object,
                        const struct import_mapping *mappings)
{
    for (size_t i = 0; i < object->n_attributes; i++) {
        size_t before = writer->text->len;
        import_map(writer, &(struct foreign_object){.n_attributes = 1, &object->attributes[i]},
                   mappings);
        if (writer->text->len > before)
            import_write(writer, "\n");
    }
}

static void write_selection(const struct slurm_files *site, struct import_writer *writer)
{
    const struct foreign_object *cluster = &site->cluster;
    if (names_include("select/linear", attribute_text(cluster, "SelectType", "")))
        import_write(writer, "NODEACCESSPOLICY SINGLEJOB\n");
    struct foreign_attribute *units = attribute_take(cluster, "SelectTypeParameters");
    if (units && !slurm_list_has(units, "CR_Memory CR_CPU_Memory CR_Core_Memory CR_Socket_Memory"))
        import_lose(writer, units, "the memory that a job asks for is reserved too");
    if (slurm_list_has(units, "CR_Socket* CR_Memory CR_LLN CR_Pack_Nodes"))
        import_lose(writer, units, "a job gets the processors that it asks for, on few nodes");
    for_each_object (node, &site->nodes)
        if (slurm_list_has(units, "CR_Core CR_Core_Memory") && slurm_node_counts_threads(node))
            import_lose(writer, units,
                        "two jobs may share a core, unless PROCS and PROCUNIT count cores");
}

/* Slurm's backfill plans for as many jobs as it has time for. */
static void write_backfill(const struct foreign_object *cluster, struct import_writer *writer)
{
    if (names_include("sched/builtin", attribute_text(cluster, "SchedulerType", "")))
        import_write(writer, "BACKFILLPOLICY NONE\n");
    else
        import_write(writer, "RESERVATIONDEPTH 100\n");

    struct foreign_attribute *tuning = attribute_take(cluster, "SchedulerParameters");
    struct foreign_attribute *depending = attribute_take(cluster, "DependencyParameters");
    if (slurm_list_has(tuning, "kill_invalid_depend") ||
        slurm_list_has(depending, "kill_invalid_depend"))
        import_write(writer, "KILLINVALIDDEPEND TRUE\n");
    import_lose(writer, tuning, "every pass looks at every job, so there is nothing to tune");
    if (depending && !names_include("kill_invalid_depend", depending->value))
        import_lose(writer, depending, "only kill_invalid_depend is carried over");
}

static void write_enforcement(const struct slurm_files *site, struct import_writer *writer)
{
    struct foreign_attribute unset = {"AccountingStorageEnforce", "none", site->root.place ?: "-"};
    struct foreign_attribute *enforced = attribute_take(&site->cluster, unset.name) ?: &unset;
    if (site->root.name && !slurm_list_has(enforced, "limits safe all"))
        import_lose(writer, enforced, "Waka enforces the members and limits that it is given");
    else if (!site->root.name && !names_include("none 0", enforced->value))
        import_lose(writer, enforced,
                    "give --accounts and --qos, or there are no members or limits");
}

void slurm_write_cluster(const struct slurm_files *site, struct import_writer *writer)
{
    const struct foreign_object *cluster = &site->cluster;
    writer->subject = "cluster";
    import_write(writer, "\n# The cluster\nMAUIWARNINGS FALSE\n");
    if (!attribute_of(cluster, "KillWait"))
        import_write(writer, "JOBKILLDELAY 00:00:30\n");
    write_lines(writer, cluster, carried);
    if (slurm_number_of(cluster, "SuspendTime", 0) > 0 && attribute_of(cluster, "SuspendProgram") &&
        attribute_of(cluster, "ResumeProgram"))
        write_lines(writer, cluster, power_saving);
    write_selection(site, writer);
    write_backfill(cluster, writer);
    write_enforcement(site, writer);

    struct foreign_attribute *mail = attribute_take(cluster, "MailProg");
    if (!mail || !g_str_has_suffix(mail->value, "/true"))
        import_write(writer, "MAILPROGRAM DEFAULT\n");
    if (mail && !g_str_has_suffix(mail->value, "/true") && !g_str_has_suffix(mail->value, "/mail"))
        import_lose(writer, mail, "MAILPROGRAM is called as sendmail is, so the default is used");

    import_map_rest(writer, cluster, verdicts);
    for_each_object (other, &site->others)
        import_lose(writer, other->attributes[0],
                    names_include("DownNodes", other->name)
                        ? "`waka nodes offline` takes nodes out of service"
                        : "Waka has nothing like this line");
}
