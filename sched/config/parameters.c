/* The table of flat keys, such as `RESERVATIONDEPTH 4`. Defaults are those of Maui's guide. */
#include "sched/config/values.h"

#define AT(field) offsetof(struct config, field)
#define BILLION 1000000000

static const struct choice accrual_policies[] = {
    {"QUEUEPOLICY", ACCRUE_QUEUE_POLICY,
     .maui = "waiting under a limit counts here and time on hold does not, the reverse of Maui"},
    {"FULLPOLICY", ACCRUE_QUEUE_POLICY,
     .maui = "it acts as QUEUEPOLICY: waiting under a limit counts here, but did not in Maui"},
    {"ACCRUE", ACCRUE_QUEUE_POLICY},
    {"ALWAYS", ACCRUE_ALWAYS},
    {"RESET", .unsupported = "a job never loses the time that it has waited"},
    {0}};

#define WEIGHT(name, field, initial, doc)                                                          \
    {                                                                                              \
        name "WEIGHT", &count_type, AT(priority.field.weight), initial, doc, -BILLION, BILLION     \
    }
#define CAP(names, field, doc)                                                                     \
    {                                                                                              \
        names, &count_type, AT(priority.field.cap), "0", doc, 0, BILLION                           \
    }
#define COMPONENT(name, component, initial, what)                                                  \
    WEIGHT(name, components[component], initial, "Weight of the component for " what "."),         \
        CAP(name "CAP", components[component], "Its upper bound before that weight; 0 is none.")
#define FACTOR(name, factor, initial, what)                                                        \
    WEIGHT(name, factors[factor], initial, "Factor: " what "."),                                   \
        CAP(name "CAP", factors[factor], "Its upper bound.")

static const struct parameter priority[] = {
    COMPONENT("CRED", COMPONENT_CREDENTIAL, "1", "credentials, the sum of the next five factors"),
    FACTOR("USER", FACTOR_USER, "0", "the user's `PRIORITY`"),
    FACTOR("GROUP", FACTOR_GROUP, "0", "the group's `PRIORITY`"),
    FACTOR("ACCOUNT", FACTOR_ACCOUNT, "0", "the account's `PRIORITY`"),
    FACTOR("CLASS", FACTOR_CLASS, "0", "the class's `PRIORITY`"),
    FACTOR("QOS", FACTOR_QOS, "0", "the QOS's `PRIORITY`"),
    COMPONENT("FS", COMPONENT_FAIRSHARE, "0", "fairshare; with `SHARES` its default is 1"),
    FACTOR("FSUSER", FACTOR_FS_USER, "0", "the user's distance from its `FSTARGET`"),
    FACTOR("FSGROUP", FACTOR_FS_GROUP, "0", "the same for the group"),
    FACTOR("FSACCOUNT", FACTOR_FS_ACCOUNT, "0", "the same for the account"),
    FACTOR("FSCLASS", FACTOR_FS_CLASS, "0", "the same for the class"),
    FACTOR("FSQOS", FACTOR_FS_QOS, "0", "the same for the QOS"),
    FACTOR("FSTREE", FACTOR_FS_TREE, "1000", "with `SHARES`, its rank in the tree, up to 100"),
    WEIGHT("RESWEIGHT RESOURCE", components[COMPONENT_RESOURCES], "1",
           "Weight of the component for resources."),
    CAP("RESCAP RESOURCECAP", components[COMPONENT_RESOURCES],
        "Its upper bound before that weight; 0 is none."),
    FACTOR("NODE", FACTOR_NODES, "0", "nodes requested"),
    FACTOR("PROC", FACTOR_PROCS, "0", "processors requested"),
    FACTOR("MEM", FACTOR_MEMORY, "0", "megabytes requested"),
    FACTOR("PS", FACTOR_PROC_SECONDS, "0", "processors times walltime"),
    FACTOR("WALLTIME", FACTOR_WALLTIME, "0", "walltime, in seconds"),
    FACTOR("PE", FACTOR_PE, "0", "processor equivalents"),
    {"GPUWEIGHT", &count_type, AT(priority.factors[FACTOR_GPUS].weight), "0",
     "Factor: GPUs requested, of any type.", -BILLION, BILLION, .needs_format_2 = true},
    CAP("GPUCAP", factors[FACTOR_GPUS], "Its upper bound."),
    {"GRESWEIGHT", &gres_weight_type, AT(priority), NULL,
     "`GRESWEIGHT[name]` is the weight of each unit requested of a generic resource or a type.",
     -BILLION, BILLION, .needs_format_2 = true},
    CAP("GRESCAP", factors[FACTOR_GRES], "The upper bound of the sum of those."),
    WEIGHT("UPROC", factors[FACTOR_USER_PROCS], "0",
           "Factor: processors that the user has running."),
    WEIGHT("UJOB", factors[FACTOR_USER_JOBS], "0", "Factor: jobs that the user has running."),
    WEIGHT("SERVICEWEIGHT SERV", components[COMPONENT_SERVICE], "1",
           "Weight of the component for waiting."),
    CAP("SERVICECAP SERVICEWCAP SERVCAP", components[COMPONENT_SERVICE],
        "Its upper bound before that weight; 0 is none."),
    FACTOR("QUEUETIME", FACTOR_QUEUE_TIME, "1", "minutes waited"),
    FACTOR("XFACTOR", FACTOR_XFACTOR, "0", "(wait + walltime) / walltime"),
    FACTOR("BYPASS", FACTOR_BYPASS, "0", "times that backfill has overtaken the job"),
    FACTOR("SPVIOLATION", FACTOR_SOFT_VIOLATION, "0", "1 if the job is over a soft limit"),
    WEIGHT("TARGETWEIGHT TARG", components[COMPONENT_TARGET], "1",
           "Weight of the component for a QOS's targets."),
    CAP("TARGETCAP TARGCAP", components[COMPONENT_TARGET],
        "Its upper bound before that weight; 0 is none."),
    FACTOR("TARGETXFACTOR", FACTOR_TARGET_XFACTOR, "0", "nearness to `XFTARGET`"),
    FACTOR("TARGETQUEUETIME", FACTOR_TARGET_QUEUE_TIME, "0", "nearness to `QTTARGET`"),
    {"XFMINWCLIMIT", &duration_type, AT(priority.xfactor_walltime_min_s), "00:02:00",
     "The least walltime that the expansion factor divides by."},
    {"ENABLENEGJOBPRIORITY", &boolean_type, AT(priority.allow_negative), "FALSE",
     "Let a priority fall below 1."},
    {"REJECTNEGPRIOJOBS", &boolean_type, AT(priority.reject_negative), "FALSE",
     "Block jobs whose priority is negative."},
    {"JOBPRIOACCRUALPOLICY", &choice_type, AT(priority.accrual), "QUEUEPOLICY",
     "`ALWAYS` counts time on hold as waiting, too. `FULLPOLICY` and `ACCRUE` act as "
     "`QUEUEPOLICY`.",
     .choices = accrual_policies},
    {0}};

static const struct choice fairshare_policies[] = {
    {"NONE OFF FALSE [NONE]", FAIRSHARE_OFF},
    {"DEDICATEDPS PSDEDICATED ON TRUE", FAIRSHARE_DEDICATED_PS},
    {"DEDICATEDPES PESDEDICATED", FAIRSHARE_DEDICATED_PES},
    {"UTILIZEDPS PSUTILIZED", FAIRSHARE_UTILIZED_PS},
    {0}};

static const struct parameter fairshare[] = {
    {"FSPOLICY", &fairshare_policy_type, AT(fairshare), "NONE",
     "What usage is. With `%` after it, distance from a target is a ratio. With `SHARES` its "
     "default is `DEDICATEDPS`.",
     .choices = fairshare_policies},
    {"FSINTERVAL", &duration_type, AT(fairshare.interval_s), "1:00:00:00",
     "The length of one window.", .min = 1},
    {"FSDEPTH", &count_type, AT(fairshare.depth), "7", "Windows counted, the present one included.",
     1, 366},
    {"FSDECAY", &real_type, AT(fairshare.decay), "1.0",
     "Each window weighs this many times the one after it.", .max = 1},
    {0}};

static const struct choice backfill_policies[] = {
    {"FIRSTFIT ON TRUE", BACKFILL_FIRST_FIT},
    {"BESTFIT", BACKFILL_BEST_FIT},
    {"GREEDY", BACKFILL_GREEDY},
    {"SHORTESTFIRST", BACKFILL_SHORTEST_FIRST},
    {"NONE OFF FALSE", BACKFILL_NONE},
    {"PREEMPT", .unsupported = "use FIRSTFIT, with a QOS that is a PREEMPTEE"},
    {0}};

static const struct choice backfill_metrics[] = {{"PROCS", METRIC_PROCS},
                                                 {"SECONDS", METRIC_SECONDS},
                                                 {"PROCSECONDS", METRIC_PROC_SECONDS},
                                                 {"NODES", METRIC_NODES},
                                                 {0}};

static const struct choice booking_policies[] = {{"CURRENTHIGHEST", BOOKING_CURRENT_HIGHEST},
                                                 {"HIGHEST", BOOKING_HIGHEST},
                                                 {"NEVER", BOOKING_NEVER},
                                                 {0}};

static const struct choice thresholds[] = {{"NONE", THRESHOLD_NONE},
                                           {"BYPASS", THRESHOLD_BYPASS},
                                           {"QUEUETIME", THRESHOLD_QUEUE_TIME},
                                           {"XFACTOR", THRESHOLD_XFACTOR},
                                           {0}};

static const struct choice preempt_policies[] = {
    {"REQUEUE", PREEMPT_REQUEUE},
    {"SUSPEND", PREEMPT_SUSPEND},
    {"CANCEL", PREEMPT_CANCEL},
    {"CHECKPOINT", .unsupported = "Waka cannot checkpoint a job; victims are requeued"},
    {0}};

static const struct parameter scheduling[] = {
    {"BACKFILLPOLICY", &choice_type, AT(backfill.policy), "FIRSTFIT",
     "The order in which jobs are tried in the gaps before priority reservations.",
     .choices = backfill_policies},
    {"BACKFILLMETRIC", &choice_type, AT(backfill.metric), "PROCS",
     "What `BESTFIT` and `GREEDY` make the most of.", .choices = backfill_metrics},
    {"BACKFILLDEPTH", &count_type, AT(backfill.depth), "0", "Jobs that backfill tries; 0 is all."},
    {"BACKFILLMAXSCHEDULES", &count_type, AT(backfill.schedules_max), "10000",
     "Combinations that `GREEDY` tries.", 1, 1000000},
    {"RESERVATIONPOLICY", &choice_type, AT(booking.policy), "CURRENTHIGHEST",
     "With `HIGHEST` a job keeps its priority reservation when it is overtaken.",
     .choices = booking_policies},
    {"RESERVATIONTHRESHOLDTYPE", &choice_type, AT(booking.threshold_kind), "NONE",
     "Only jobs beyond a threshold of this get a priority reservation.", .choices = thresholds},
    {"RESERVATIONTHRESHOLDVALUE", &threshold_type, AT(booking.threshold), "0", "That threshold."},
    {"PREEMPTPOLICY", &choice_type, AT(preempt_policy), "REQUEUE", "What becomes of a victim.",
     .choices = preempt_policies},
    {"PREEMPTGRACETIME", &duration_type, AT(preempt_grace_s), "00:00:30",
     "A victim's time from SIGTERM to SIGKILL."},
    {0}};

static const struct choice allocation_policies[] = {
    {"LASTAVAILABLE", ALLOCATE_LAST_AVAILABLE},
    {"FIRSTAVAILABLE", ALLOCATE_FIRST_AVAILABLE},
    {"MINRESOURCE", ALLOCATE_MIN_RESOURCE},
    {"CPULOAD", ALLOCATE_CPU_LOAD},
    {"PRIORITY MACHINEPRIO", ALLOCATE_PRIORITY},
    {"FASTEST", ALLOCATE_FASTEST},
    {"MAXBALANCE CONTIGUOUS LOCAL PLUGIN", .unsupported = "nodes are taken in the default order"},
    {0}};

static const struct choice match_policies[] = {
    {"EXACTNODE", MATCH_EXACT_NODE}, {"EXACTPROC", MATCH_EXACT_PROC}, {"NONE", 0}, {0}};

static const struct parameter nodes[] = {
    {"NODEALLOCATIONPOLICY", &choice_type, AT(node_allocation), "LASTAVAILABLE",
     "The order in which nodes of the same affinity are taken.", .choices = allocation_policies},
    {"NODEACCESSPOLICY", &choice_type, AT(node_access), "SHARED", "Which jobs may share a node.",
     .choices = node_access_choices},
    {"JOBNODEMATCHPOLICY", &flags_type, AT(node_match), "NONE",
     "`nodes=N:ppn=P` means N different nodes; nodes of exactly P processors.",
     .choices = match_policies},
    {"NODELOSTTIME", &duration_type, AT(node_lost_s), "00:05:00",
     "A node that is silent for this long is lost. Its jobs are run again once they are known to "
     "have stopped.",
     .min = 1},
    {"NODEFENCEPROGRAM", &program_type, AT(fence_program), NULL,
     "The leader runs it with the name of a lost node whose jobs may still be running. Exit status "
     "0 says that the node is powered off."},
    {"NODESUSPENDPROGRAM", &program_type, AT(power.down_program), NULL,
     "The leader runs it with a host list of idle nodes, to power them down."},
    {"NODERESUMEPROGRAM", &program_type, AT(power.up_program), NULL,
     "Likewise to power them up. Power saving needs both."},
    {"NODEIDLEPOWERTHRESHOLD", &duration_type, AT(power.idle_s), "00:30:00",
     "A node that is idle for this long is powered down.", .min = 1},
    {"NODESUSPENDTIME", &duration_type, AT(power.down_s), "00:02:00",
     "How long that takes at most. The node is not powered up meanwhile.", .min = 1},
    {"NODERESUMETIME", &duration_type, AT(power.up_limit_s), "00:10:00",
     "A node is powered up this long before it is wanted, and is down if it takes longer.",
     .min = 1},
    {0}};

static const struct parameter jobs[] = {
    {"SYSTEMMAXPROCPERJOB", &limit_type, AT(job_procs), NULL, "Processors of one job."},
    {"SYSTEMMAXJOBWALLTIME", &limit_type, AT(job_walltime_s), NULL, "Walltime of one job.",
     .variant = LIMIT_DURATION},
    {"SYSTEMMAXPROCSECONDPERJOB", &limit_type, AT(job_proc_seconds), NULL,
     "Processors times walltime of one job."},
    {"JOBMAXOVERRUN", &duration_type, AT(max_overrun_s), "00:00:00",
     "How long a job may run past its walltime."},
    {"JOBKILLDELAY", &duration_type, AT(kill_delay_s), "00:00:05",
     "The time from SIGTERM to SIGKILL for a job that is cancelled or out of time."},
    {"JOBMAXKILLDELAY", &duration_type, AT(kill_delay_max_s), "00:10:00",
     "The longest such time that a job may ask for."},
    {"JOBKILLTIMEOUT", &duration_type, AT(kill_timeout_s), "00:01:00",
     "How long a job's processes may outlast SIGKILL before their node is taken offline."},
    {"KEEPCOMPLETED JOBCPURGETIME", &duration_type, AT(keep_completed_s), "01:00:00",
     "How long a job that has ended stays in the listings."},
    {"USERCHANGESPERDAY", &count_type, AT(user_changes_per_day), "4000000",
     "How many changes, such as submissions, one user may make in a day, or all at once.",
     .min = 10000, .max = BILLION},
    {"HISTORYKEEPTIME", &keep_time_type, AT(keep.runs_s), "400:00:00:00",
     "How long `waka history` and `waka usage` remember a run.", .min = 1},
    {"ACCOUNTINGKEEPTIME", &keep_time_type, AT(keep.accounting_s), "400:00:00:00",
     "How long a file of the accounting log is kept after its last record.", .min = 1},
    {"EVENTKEEPTIME", &keep_time_type, AT(keep.events_s), "7:00:00:00",
     "How long `waka events` remembers an event.", .min = 1},
    {"AUDITKEEPTIME", &keep_time_type, AT(keep.audit_s), "INFINITY",
     "How long `waka audit` remembers an administrative act.", .min = 1},
    {"DEFERTIME", &duration_type, AT(defer_s), "01:00:00",
     "How long a job is set aside after it fails to start; 0 is not at all."},
    {"DEFERSTARTCOUNT", &count_type, AT(defer_start_count), "1",
     "Failed starts before a deferral."},
    {"DEFERCOUNT", &count_type, AT(defer_count), "24", "Deferrals before a batch hold."},
    {"ALLOWROOTJOBS", &boolean_type, AT(allow_root_jobs), "FALSE", "Whether root may submit jobs."},
    {"KILLINVALIDDEPEND", &boolean_type, AT(kills_invalid_depend), "FALSE",
     "Whether every job whose dependency can never be met is cancelled, though it asks to wait."},
    {"DEFAULTCLASS", &name_type, AT(default_class), DEFAULT_CLASS,
     "The class of jobs that name none."},
    {"MAILPROGRAM", &mail_program_type, AT(mail_program), NULL,
     "A program with sendmail's options, for users' mail. `DEFAULT` is `/usr/sbin/sendmail`."},
    {"SUBMITFILTERPROGRAM", &program_type, AT(submit_filter), NULL,
     "A program on every replica that [judges each job](../admin/submission.md#a-filter-program).",
     .needs_format_2 = true},
    {"SUBMITFILTERTIMEOUT", &duration_type, AT(submit_filter_limit_s), "00:00:05",
     "How long it may take, in seconds, before the job is refused.", 1, 60},
    {0}};

static const struct parameter cluster[] = {
    {"STATECHECKINTERVAL", &duration_type, AT(state_check_s), "01:00:00",
     "How often the replicas compare their states; 0 for only on `waka cluster verify`."},
    {"ADMIN1", &admins_type, AT(admins[0]), NULL, "Users who may also change the configuration."},
    {"ADMIN2", &admins_type, AT(admins[1]), NULL,
     "Users who may also control any job, and make reservations."},
    {"ADMIN3", &admins_type, AT(admins[2]), NULL,
     "Users who may see everything. `ALL` is everybody."},
    {"ADMINHOSTS ADMINHOST", &names_type, AT(admin_hosts), NULL,
     "Hosts besides the replicas on which those levels count."},
    {"TIMEZONE", &zone_type, AT(time_zone), NULL,
     "Such as `Europe/Oslo`. Without it, the zone in which the first leader ran."},
    {"SERVERMODE", &server_mode_type, AT(starts_no_jobs), "NORMAL",
     "In `TEST` jobs are planned, but none is started.", .choices = server_modes},
    {"MAUIWARNINGS", &boolean_type, AT(warns_of_maui), "TRUE",
     "Warn of lines that Maui read differently. Turn it off once you have moved."},
    {0}};

#define TRUTHS "TRUE ON YES 1"

static const struct parameter others[] = {
    IGNORED("SERVERHOST SERVERPORT SERVERNAME SERVERHOMEDIR SERVERCONFIGFILE LOCKFILE TOOLSDIR "
            "SPOOLDIR DEFAULTDOMAIN CLIENTCFG CLIENTTIMEOUT MCSOCKETPROTOCOL",
            "addresses and paths are each replica's own settings"),
    IGNORED(
        "RMPOLLINTERVAL RMHOST RMSERVER RMPORT RMNAME RMTIMEOUT RMNMPORT RMEPORT "
        "RMAUTHTYPE NODEPOLLFREQUENCY JOBAGGREGATIONTIME NODESYNCTIME JOBSYNCTIME NODEPURGETIME "
        "JOBPURGETIME AGGREGATENODEACTIONS",
        "Waka is its own resource manager, and nothing polls"),
    IGNORED("LOGFILE LOGDIR LOGLEVEL LOGFACILITY LOGFILEMAXSIZE LOGFILEROLLDEPTH USESYSLOG TRAPJOB "
            "TRAPNODE TRAPRES TRAPFUNCTION",
            "the programs log to standard error"),
    IGNORED(
        "CHECKPOINTFILE CHECKPOINTDIR CHECKPOINTINTERVAL CHECKPOINTEXPIRATIONTIME STATDIR PLOT*",
        "all state is in the replicated store"),
    IGNORED("SIM*", "`waka sim` takes its input from scenarios and traces"),
    IGNORED("RESDEPTH MAXRSVPERNODE",
            "this was the size of a table, and Waka's tables grow as they must"),
    FIXED("RMTYPE", "PBS TORQUE", "Waka is its own resource manager, and consults no other"),
    FIXED("ATTRWEIGHT ATTRCAP USAGEWEIGHT USAGECAP", "0", "Waka has no such component of priority"),
    FIXED("ENABLEMULTIREQJOBS", TRUTHS, "a node request may always use `+`"),
    FIXED("NODEAVAILABILITYPOLICY", "DEDICATED",
          "Waka always counts what is allocated, and never the measured load"),
    FIXED("RESCTLPOLICY", "ADMINONLY", "users book reservations only within their RSVMAXCOUNT"),
    FIXED("BANKTYPE", "NONE",
          "Waka has no allocation manager, and blocks no job for lack of funds"),
    FIXED("SWAPWEIGHT SWAPCAP DISKWEIGHT DISKCAP", "0", "Waka does not count swap or disk"),
    UNSUPPORTED("ENFORCERESOURCELIMITS RESOURCELIMITPOLICY WCVIOLATIONACTION",
                "a job is always ended at its walltime or memory, and for nothing else"),
    UNSUPPORTED("MAXJOB MAXNODE",
                "the cluster has no such bound; limits go on USERCFG and the like"),
    UNSUPPORTED("NOTIFICATIONPROGRAM FEEDBACKPROGRAM",
                "Waka runs no such program; see `waka events`, and MAILPROGRAM for users' mail"),
    UNENFORCED("SUBMITFILTER SERVERSUBMITFILTER",
               "Waka gives a filter JSON, and no script or XML; see SUBMITFILTERPROGRAM and "
               "SUBMITCFG"),
    UNSUPPORTED("DISPLAYFLAGS", "the commands always show the same, to everybody"),
    UNSUPPORTED("BANK*", "Waka has no allocation manager, and blocks no job for lack of funds"),
    UNSUPPORTED("NODESETPOLICY NODESETATTRIBUTE NODESETLIST NODESETDELAY NODESETISOPTIONAL "
                "NODESETPRIORITYTYPE NODESETTOLERANCE",
                "Waka has no node sets, so a job's nodes may be of mixed kinds"),
    UNSUPPORTED("BFCHUNKSIZE BFCHUNKDURATION BFPRIORITYPOLICY BACKFILLPROCFACTOR",
                "backfill follows BACKFILLPOLICY and BACKFILLMETRIC alone"),
    UNSUPPORTED("RESERVATIONRETRYTIME", "a priority reservation waits for as long as it must"),
    UNSUPPORTED("JOBPRIOEXCEPTIONS", "JOBPRIOACCRUALPOLICY alone decides what counts as waiting"),
    UNSUPPORTED("CPUWEIGHT", "the weight of processors is PROCWEIGHT"),
    UNSUPPORTED(
        "JOBPRIOF ATTRATTRWEIGHT ATTRSTATEWEIGHT USAGECONSUMEDWEIGHT USAGEREMAININGWEIGHT "
        "USAGEPERCENTWEIGHT USAGEEXECUTIONTIMEWEIGHT USERPRIOWEIGHT FSJPUWEIGHT FSPPUWEIGHT "
        "FSPSPUWEIGHT",
        "Waka has no such factor of priority"),
    UNSUPPORTED("NODEMAXLOAD NODELOADPOLICY NODEUNTRACKEDLOADFACTOR USEMACHINESPEED",
                "Waka neither measures load nor scales walltime"),
    UNSUPPORTED("NODEIDLEPURGETIME", "Waka does not provision nodes"),
    UNSUPPORTED("MAXGREENSTANDBYPOOLSIZE", "to keep some nodes up, give them POWERPOLICY=STATIC"),
    UNSUPPORTED("NODEDOWNSTATEDELAYTIME NODEDRAINSTATEDELAYTIME",
                "nothing is planned on a node that is out of service"),
    UNSUPPORTED("ALLOWMULTIREQNODEUSE ENABLEMULTINODEJOBS TASKDISTRIBUTIONPOLICY",
                "a job's own request decides how it is laid out"),
    UNSUPPORTED("PARCFG", "a partition has no settings of its own"),
    UNSUPPORTED("IDCFG FSCONFIGFILE", "credentials come from this configuration alone"),
    UNSUPPORTED("ENFORCEACCOUNTACCESS FSTREEISREQUIRED FSTREEUSERISREQUIRED",
                "jobs need an account of their owner's as soon as any account has members"),
    UNSUPPORTED("FSTREEACLPOLICY FSTREEISPROPORTIONAL FSTREETIERMULTIPLIER",
                "accounts are ranked level by level, and FSTREEWEIGHT weighs the rank"),
    UNSUPPORTED("SRNAME SRTIMELOGIC", "it did nothing in Maui 3.3 either"),
    {0}};

const struct section sections[] = {
    {"The cluster and its administrators", cluster},
    {"Jobs", jobs},
    {"Nodes", nodes},
    {"Backfill, priority reservations and preemption", scheduling},
    {"Fairshare", fairshare},
    {"Priority", priority},
    {NULL, others},
    {0},
};
