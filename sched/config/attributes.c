/* The table of attributes of block keys, such as MAXJOB in `USERCFG[ann] MAXJOB=4`, and the
 * older flat keys that stand for some of them. */
#include "sched/config/acl.h"
#include "sched/config/named_limits.h"
#include "sched/config/node_programs.h"
#include "sched/config/submit_rule.h"
#include "sched/config/values.h"

#define BILLION 1000000000
#define NO_TRIGGERS "Waka runs no triggers"

const struct choice node_access_choices[] = {
    {"SHARED", WAKA__NODE_ACCESS__NODE_ACCESS_SHARED},
    {"SINGLEUSER", WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_USER},
    {"SINGLEJOB DEDICATED", WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB},
    {"SINGLETASK", WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_TASK},
    {"SHAREDONLY SINGLEGROUP SINGLEACCOUNT SINGLECLASS SINGLEQOS UNIQUEUSER",
     .unsupported = "nodes are shared as if it were not set", .restricts = true},
    {0}};

const struct choice server_modes[] = {
    {"NORMAL", false}, {"TEST SIMULATION MONITOR INTERACTIVE SINGLESTEP", true}, {0}};

/* Credentials */

#define IGNORE_USER                                                                                \
    (FLAG_IGNORE_USER | FLAG_IGNORE_USER_JOBS | FLAG_IGNORE_USER_PROCS | FLAG_IGNORE_USER_NODES |  \
     FLAG_IGNORE_USER_PROC_SECONDS | FLAG_IGNORE_USER_IDLE_JOBS)
#define IGNORE_SYSTEM                                                                              \
    (FLAG_IGNORE_SYSTEM_PROCS | FLAG_IGNORE_SYSTEM_WALLTIME | FLAG_IGNORE_SYSTEM_PROC_SECONDS)

static const struct choice credential_flags[] = {
    {"PREEMPTOR", FLAG_PREEMPTOR},
    {"PREEMPTEE", FLAG_PREEMPTEE},
    {"PREEMPTSPV", FLAG_PREEMPT_OVER_SOFT_LIMIT},
    {"DEDICATED", FLAG_DEDICATED},
    {"NOBF", FLAG_NO_BACKFILL},
    {"NORESERVATION", FLAG_NO_RESERVATION},
    {"RESERVEALWAYS", FLAG_RESERVE_ALWAYS},
    {"USERESERVED ADVRES", FLAG_USE_RESERVED},
    {"SPAN", FLAG_SPAN},
    {"IGNHOSTLIST", FLAG_IGNORE_HOSTLIST},
    {"IGNJOBPERUSER IGNMAXJOB", FLAG_IGNORE_USER_JOBS},
    {"IGNPROCPERUSER IGNMAXPROC", FLAG_IGNORE_USER_PROCS},
    {"IGNNODEPERUSER IGNMAXNODE", FLAG_IGNORE_USER_NODES},
    {"IGNPSPERUSER IGNMAXPS", FLAG_IGNORE_USER_PROC_SECONDS},
    {"IGNJOBQUEUEDPERUSER", FLAG_IGNORE_USER_IDLE_JOBS},
    {"IGNUSER", IGNORE_USER},
    {"IGNSYSMAXPROC", FLAG_IGNORE_SYSTEM_PROCS},
    {"IGNSYSMAXTIME", FLAG_IGNORE_SYSTEM_WALLTIME},
    {"IGNSYSMAXPS", FLAG_IGNORE_SYSTEM_PROC_SECONDS},
    {"IGNSYSTEM", IGNORE_SYSTEM},
    {"IGNALL", FLAG_IGNORE_ALL | IGNORE_USER | IGNORE_SYSTEM},
    {"NTR RUNNOW RESTARTPREEMPT IGNSRMAXTIME PROVISION DEADLINE TRIGGER ENABLEUSERRSV PREEMPTFSV "
     "RESTARTABLE SUSPENDABLE NOQUEUE BESTEFFORT",
     .unsupported = "Waka has no such flag"},
    {0}};

#define DRAFT(field) offsetof(struct credential_draft, field)
#define OF(field) DRAFT(settings.field)
#define ON_CLASS (1u << CREDENTIAL_CLASS)
#define ON_QOS (1u << CREDENTIAL_QOS)
#define ON_ACCOUNT (1u << CREDENTIAL_ACCOUNT)
#define ON_OWNERS (1u << CREDENTIAL_USER | 1u << CREDENTIAL_GROUP)
#define ON_PEOPLE (ON_OWNERS | ON_ACCOUNT)
#define ON_CREDENTIALS (ON_PEOPLE | ON_CLASS | ON_QOS)

#define LIMIT(names, field, unit, where, doc)                                                      \
    {                                                                                              \
        names, &limit_type, OF(field), NULL, doc, .variant = LIMIT_##unit, .only = (where)         \
    }
#define ONE_OF(names, field, which, unit, where, doc)                                              \
    {                                                                                              \
        names, &measured_limit_type, OF(field), NULL, doc,                                         \
            .measure = (which), .variant = LIMIT_##unit, .only = (where)                           \
    }
#define MEASURED(name, measure, unit, what)                                                        \
    ONE_OF("MAX" name, running, measure, unit, ON_CREDENTIALS, what " of running jobs."),          \
        ONE_OF("MAXI" name, idle, measure, unit, ON_CREDENTIALS,                                   \
               "The same of eligible idle jobs."),                                                 \
        ONE_OF("OMAX" name, override_running, measure, unit, ON_QOS,                               \
               "In place of the other credentials' `MAX" name "`."),                               \
        ONE_OF("OMAXI" name, override_idle, measure, unit, ON_QOS,                                 \
               "In place of their `MAXI" name "`.")
#define WITHIN(name, measure, unit, what)                                                          \
    ONE_OF("MAX" name "PERUSER MAX" name "[USER]", per_user, measure, unit,                        \
           ON_ACCOUNT | ON_CLASS | ON_QOS, what " of each user within it."),                       \
    {                                                                                              \
        "MAX" name "[GROUP] MAX" name "[GROUP:* MAX" name "[USER:*", &member_limit_type,           \
            OF(members[measure]), NULL,                                                            \
            "The same of each group or, with `[GROUP:name]` or `[USER:name]`, of one.",            \
            .variant = LIMIT_##unit, .only = ON_ACCOUNT | ON_CLASS | ON_QOS                        \
    }
#define NAMED(name, kind, where, doc)                                                              \
    {                                                                                              \
        name " " name "[*", &named_limit_type, OF(named_limits), NULL, doc,                        \
            .variant = NAMED_##kind, .only = (where), .restricts = true, .needs_format_2 = true    \
    }

static const struct parameter credential_attributes[] = {
    {"PRIORITY", &count_type, OF(priority), NULL, "Its factor in a job's priority.", -BILLION,
     BILLION, .only = ON_CREDENTIALS},
    {"FSTARGET", &target_type, OF(fairshare), NULL, "Its share of what is used.",
     .only = ON_CREDENTIALS},
    {"QLIST", &access_list_type, OF(qos_list), NULL, "The QOS that its jobs may ask for.",
     .only = ON_PEOPLE | ON_CLASS | 1u << BLOCK_SYSTEM},
    {"QDEF", &name_type, OF(default_qos), NULL, "The QOS of jobs that ask for none.",
     .only = ON_PEOPLE | ON_CLASS | 1u << BLOCK_SYSTEM},
    {"PLIST", &access_list_type, OF(partition_list), NULL, "The partitions that its jobs may use."},
    {"PDEF", &name_type, OF(default_partition), NULL, "The partition that is tried first."},
    {"PARENT", &parent_type, OF(account.parent), NULL,
     "The account above it, whose limits, usage and allocation cover it too.", .only = ON_ACCOUNT},
    {"SHARES", &shares_type, OF(shares), NULL,
     "Its weight among its siblings in the fairshare tree, by default 1. Any turns the tree on.", 0,
     BILLION, .only = ON_ACCOUNT | 1u << CREDENTIAL_USER},
    {"SHARES[USER:*", &user_shares_type, OF(account.user_shares), NULL,
     "`SHARES[USER:name]` is that user's weight within it.", 0, BILLION, .only = ON_ACCOUNT},
    {"MEMBERULIST", &name_list_type, OF(account.users), NULL,
     "Users who belong to it, or `ALL`. Lines add up.", .only = ON_ACCOUNT, .restricts = true},
    {"MEMBERGLIST", &name_list_type, OF(account.groups), NULL,
     "Groups whose users belong to it. Lines add up.", .only = ON_ACCOUNT, .restricts = true},
    {"MANAGERS", &name_list_type, OF(account.managers), NULL,
     "Users who may change the members of it and of those below it. Lines add up.",
     .only = ON_ACCOUNT},
    {"ENDDATE", &day_type, OF(account.last_day), NULL,
     "The last day on which jobs are taken and started, in it or below it.", .only = ON_ACCOUNT,
     .restricts = true},
    {"OWNNODES", &hosts_type, OF(account.own_nodes), NULL,
     "A run wholly on these is free, and counts against no account's limits.", .only = ON_ACCOUNT},
    {"ADEF", &name_type, OF(default_account), NULL, "The account of jobs that name none.",
     .only = ON_OWNERS},
    {"ALIST", &names_type, OF(account_list), NULL, "Accounts that it belongs to, with its `ADEF`.",
     .only = ON_OWNERS, .restricts = true},
    {"REQUIREDACCOUNTLIST", &required_names_type, OF(required_accounts), NULL,
     "Its jobs must be in or below one of these accounts.", .only = ON_CLASS | ON_QOS,
     .restricts = true},
    {"EXCLUDEDACCOUNTLIST", &names_type, OF(excluded_accounts), NULL,
     "Its jobs may not be in or below any of these.", .only = ON_CLASS | ON_QOS, .restricts = true},
    {"CHARGERATE", &charge_rates_type, OF(charge_rates), NULL,
     "What an hour of each costs: `procs`, a gigabyte of `mem`, or any generic resource. A QOS's "
     "list replaces the class's, and the default is `procs:1`.",
     .only = ON_CLASS | ON_QOS},
    {"CHARGEFACTOR", &charge_factor_type, OF(charge_factor), NULL, "It multiplies the charge.",
     .only = ON_CLASS | ON_QOS},
    {"QFLAGS", &flags_type, DRAFT(qos_flags), NULL, "A job has the flags of all its credentials.",
     .choices = credential_flags},
    {"JOBFLAGS", &flags_type, DRAFT(job_flags), NULL, "Adds to `QFLAGS`.",
     .choices = credential_flags},
    {"FLAGS", &flags_type, DRAFT(plain_flags), NULL, "Adds to `QFLAGS`.",
     .choices = credential_flags},
    MEASURED("JOB", MEASURE_JOBS, COUNT, "The number"),
    MEASURED("PROC", MEASURE_PROCS, COUNT, "Processors"),
    MEASURED("NODE", MEASURE_NODES, COUNT, "Nodes"),
    MEASURED("PE", MEASURE_PE, COUNT, "Processor equivalents"),
    MEASURED("PS", MEASURE_PROC_SECONDS, COUNT, "Processors times the remaining seconds"),
    MEASURED("WC", MEASURE_WALLTIME_S, TOTAL_DURATION, "The remaining walltime"),
    MEASURED("MEM", MEASURE_MEMORY_MB, SIZE, "Memory"),
    ONE_OF("SMAXJOB", running, MEASURE_JOBS, SOFT_COUNT, ON_CREDENTIALS,
           "The soft half of `MAXJOB`."),
    ONE_OF("SMAXPROC", running, MEASURE_PROCS, SOFT_COUNT, ON_CREDENTIALS,
           "The soft half of `MAXPROC`."),
    ONE_OF("SMAXNODE", running, MEASURE_NODES, SOFT_COUNT, ON_CREDENTIALS,
           "The soft half of `MAXNODE`."),
    WITHIN("JOB", MEASURE_JOBS, COUNT, "Running jobs"),
    WITHIN("PROC", MEASURE_PROCS, COUNT, "Processors"),
    WITHIN("NODE", MEASURE_NODES, COUNT, "Nodes"),
    WITHIN("PE", MEASURE_PE, COUNT, "Processor equivalents"),
    WITHIN("PS", MEASURE_PROC_SECONDS, COUNT, "Processors times the remaining seconds"),
    WITHIN("WC", MEASURE_WALLTIME_S, TOTAL_DURATION, "The remaining walltime"),
    WITHIN("MEM", MEASURE_MEMORY_MB, SIZE, "Memory"),
    NAMED("MAXGPU", RUNNING, ON_CREDENTIALS,
          "GPUs of running jobs, of any type; 0 is none. It takes `[USER]` and the like as above."),
    NAMED(
        "MAXGRES", RUNNING, ON_CREDENTIALS,
        "The same of a generic resource or a type: `MAXGRES[gpus:h100]`, `MAXGRES[matlab][USER]`."),
    NAMED("MAXIGPU", IDLE, ON_CREDENTIALS, "GPUs of eligible idle jobs."),
    NAMED("MAXIGRES", IDLE, ON_CREDENTIALS, "The same of the resource in brackets."),
    NAMED("OMAXGPU", OVERRIDE, ON_QOS, "In place of the other credentials' `MAXGPU`."),
    NAMED("OMAXGRES", OVERRIDE, ON_QOS, "The same of the resource in brackets."),
    NAMED("MAXSUBMITJOBS", SUBMITTED, ON_CREDENTIALS,
          "Jobs that have not ended, with each member of an array; 0 is none. One more is refused. "
          "It takes `[USER]` and the like."),
    LIMIT("MAXRSV", bookings, COUNT_FROM_ZERO, ON_CREDENTIALS, "Priority reservations; 0 is none."),
    {"RSVMAXCOUNT", &count_type, OF(allowance.count), NULL,
     "Reservations that its users may make for themselves. Without it, none.",
     .only = ON_CREDENTIALS},
    {"RSVMAXPROC", &count_type, OF(allowance.procs), NULL, "Processors in all of those.",
     .is_limit = true, .only = ON_CREDENTIALS},
    {"RSVMAXDURATION", &duration_type, OF(allowance.duration_s), NULL, "The length of each.",
     .is_limit = true, .only = ON_CREDENTIALS},
    LIMIT("MAX.WCLIMIT MAXWCLIMIT", job_walltime_s, DURATION, ON_CREDENTIALS,
          "Walltime of one job."),
    LIMIT("MAXPROCPERJOB MAX.PROC", job_procs, COUNT, ON_CREDENTIALS, "Processors of one job."),
    LIMIT("MAXNODEPERJOB MAX.NODE", job_nodes, COUNT, ON_CREDENTIALS, "Nodes of one job."),
    NAMED("MAX.GPU", JOB_MAX, ON_CREDENTIALS, "GPUs of one job; 0 is none."),
    NAMED("MAX.GRES", JOB_MAX, ON_CREDENTIALS, "The same of the resource in brackets."),
    LIMIT("OMAXJWC", override_job_walltime_s, DURATION, ON_QOS, "In place of `MAX.WCLIMIT`."),
    LIMIT("OMAXJPROC", override_job_procs, COUNT, ON_QOS, "In place of `MAXPROCPERJOB`."),
    LIMIT("MAXPROCPERNODE", procs_per_node, COUNT, ON_CLASS, "Processors of one job on one node."),
    {"DEFAULT.WCLIMIT", &duration_type, OF(default_walltime_s), NULL,
     "The walltime of jobs that give none.", .only = ON_CREDENTIALS},
    {"DEFAULT.TPN", &count_type, OF(default_tasks_per_node), NULL,
     "The `ppn` of jobs that give none.", .only = ON_CLASS,
     .maui = "Maui ignored DEFAULT.TPN; here, as in Moab, it is the ppn of jobs that give none"},
    {"DEFAULT.FEATURES", &names_type, OF(default_features), NULL, "Features that its jobs need.",
     .only = ON_CLASS},
    {"HOSTLIST", &hosts_type, OF(hosts), NULL, "The only nodes that its jobs may use.",
     .restricts = true, .only = ON_CLASS,
     .maui = "Maui ignored a class's HOSTLIST; here, as in Moab, it confines the class's jobs"},
    {"DEFAULT.MEM", &default_memory_type, OF(default_memory), NULL,
     "The `mem` of jobs that give none.", .only = ON_CLASS},
    {"DEFAULT.PMEM", &default_memory_type, OF(default_memory), NULL,
     "The same for each processor. The later of the two counts.", .variant = true, .only = ON_CLASS,
     .needs_format_2 = true},
    {"MAX.PMEM", &size_type, OF(proc_memory_max_mb), NULL,
     "Memory for each processor, and the default if there is no other.", .is_limit = true,
     .only = ON_CLASS, .restricts = true, .needs_format_2 = true},
    {"DEFAULT.PROCPERGPU", &count_type, OF(default_gpu_procs), NULL,
     "Processors for each GPU, in jobs that give no `ppn`.", 0, 1024, .only = ON_CLASS,
     .needs_format_2 = true},
    {"MAX.PROCPERGPU", &count_type, OF(gpu_procs_max), NULL,
     "Processors for each GPU, in a job that has any.", 0, 1024, .is_limit = true, .only = ON_CLASS,
     .restricts = true, .needs_format_2 = true},
    {"MAX.MEM", &size_type, OF(memory_max_mb), NULL, "Memory of one job.", .is_limit = true,
     .only = ON_CLASS},
    {"MIN.MEM", &size_type, OF(memory_min_mb), NULL, "The least memory that a job may ask for.",
     .only = ON_CLASS},
    {"MIN.WCLIMIT", &duration_type, OF(walltime_min_s), NULL, "Likewise walltime.",
     .only = ON_CLASS},
    {"MIN.PROC", &count_type, OF(procs_min), NULL, "Likewise processors.", .only = ON_CLASS},
    {"MIN.NODE", &count_type, OF(nodes_min), NULL, "Likewise nodes.", .only = ON_CLASS},
    NAMED("MIN.GPU", JOB_MIN, ON_CLASS, "Likewise GPUs."),
    NAMED("MIN.GRES", JOB_MIN, ON_CLASS, "Likewise the resource in brackets."),
    {"REQUIREDUSERLIST", &required_names_type, OF(required_users), NULL,
     "The only users who may submit to it.", .only = ON_CLASS, .restricts = true},
    {"REQUIREDGROUPLIST", &required_names_type, OF(required_groups), NULL,
     "They must be in one of these groups.", .only = ON_CLASS, .restricts = true},
    {"DISABLED", &boolean_type, OF(disabled), NULL,
     "It takes no new jobs. In or below such an account none starts, either.",
     .only = ON_ACCOUNT | ON_CLASS, .restricts = true},
    {"EXCLUDEDQOSLIST", &names_type, OF(excluded_qos), NULL, "Its jobs may have none of these.",
     .only = ON_CLASS, .restricts = true},
    {"STOPPED", &boolean_type, OF(stopped), NULL, "It takes jobs, and starts none.",
     .only = ON_CLASS, .restricts = true},
    {"PRIORITYTIER", &count_type, OF(tier), NULL,
     "Its jobs go before all of a lower tier, whatever their priority. It is 1 if not given.", 0,
     UINT16_MAX, .only = ON_CLASS},
    {"ROUTE", &names_type, OF(route), NULL,
     "Its jobs go to the first of these classes that takes them.", .only = ON_CLASS},
    {"ROUTEDONLY", &boolean_type, OF(routed_only), NULL, "It takes jobs only from a `ROUTE`.",
     .only = ON_CLASS},
    {"WCOVERRUN", &duration_type, OF(overrun_s), NULL, "In place of `JOBMAXOVERRUN`.",
     .only = ON_CLASS},
    {"NODEACCESSPOLICY", &choice_type, OF(node_access), NULL, "In place of the global one.",
     .choices = node_access_choices, .only = ON_CLASS},
    {"QTWEIGHT", &count_type, OF(queue_time_weight), NULL, "Added to `QUEUETIMEWEIGHT`.", -BILLION,
     BILLION, .only = ON_QOS},
    {"XFWEIGHT", &count_type, OF(xfactor_weight), NULL, "Added to `XFACTORWEIGHT`.", -BILLION,
     BILLION, .only = ON_QOS},
    {"QTTARGET", &duration_type, OF(queue_time_target_s), NULL, "The wait to aim for.",
     .only = ON_QOS},
    {"XFTARGET", &real_type, OF(xfactor_target), NULL, "The expansion factor to aim for.",
     .only = ON_QOS},
    IGNORED("COMMENT ENABLEPROFILING", "it has no bearing on scheduling"),
    UNENFORCED("MAXJOB[* MAXPROC[* MAXNODE[* MAXMEM[* MAXPS[* MAXPE[* MAXWC[* MAXIJOB[*",
               "within another credential, only the running jobs of users and groups are limited"),
    UNSUPPORTED("CDEF", "a job that names no class gets DEFAULTCLASS"),
    UNENFORCED("MEMBERULIST MEMBERGLIST",
               "only an account has members; a class is open to its REQUIREDUSERLIST, and a QOS to "
               "those whose QLIST has it"),
    UNSUPPORTED("DEFAULT.OS", "Waka does not provision nodes"),
    UNSUPPORTED("DEFAULT.DISK DEFAULT.GRES DEFAULT.NODESET "
                "MIN.TPN OMAXJNODE OMAXJPS REQUESTGEOMETRY",
                "Waka has no such default or bound for a job"),
    UNSUPPORTED("TRIGGER JOBTRIGGER JOBPROLOG JOBEPILOG", NO_TRIGGERS),
    {0}};

/* Nodes */

static const struct choice formula_terms[] = {
    {"APROCS", 1 + NODE_TERM_FREE_PROCS},
    {"AMEM", 1 + NODE_TERM_FREE_MEMORY},
    {"CPROCS", 1 + NODE_TERM_PROCS},
    {"CMEM", 1 + NODE_TERM_MEMORY},
    {"JOBCOUNT", 1 + NODE_TERM_JOBS},
    {"PRIORITY", 1 + NODE_TERM_PRIORITY},
    {"SPEED", 1 + NODE_TERM_SPEED},
    {"ADISK ASWAP CDISK CSWAP LOAD PREF RESAFFINITY USAGE OS POWER FREETIME",
     .unsupported = "Waka does not know this of a node, and counts it as 0"},
    {0}};

static const struct choice power_policies[] = {
    {"ONDEMAND GREEN", POWER_ON_DEMAND}, {"STATIC", POWER_ALWAYS_ON}, {0}};
static const struct choice proc_unit_choices[] = {
    {"CORE", PROC_UNIT_CORE}, {"THREAD", PROC_UNIT_THREAD}, {0}};

#define NODE(field) offsetof(struct node_settings, field)

static const struct parameter node_attributes[] = {
    {"GRES", &gres_type, NODE(gres), NULL,
     "Generic resources. On `GLOBAL`, tokens for the whole cluster. Lines add up."},
    {"PARTITION", &name_type, NODE(partition), DEFAULT_NAME, "The partition that it is in."},
    {"FEATURES", &names_type, NODE(features), NULL, "In place of those that its agent reports."},
    {"PROCS RCPROC NP", &count_type, NODE(procs), NULL, "Likewise its processors.", 1, 1000000},
    {"MEM RCMEM", &size_type, NODE(memory_mb), NULL, "Likewise its memory."},
    {"PROCUNIT", &choice_type, NODE(proc_unit), NULL,
     "What a processor is. Unset, it is a core, but a thread on nodes that 0.1.0 had.",
     .choices = proc_unit_choices},
    {"ACCESS NODEACCESSPOLICY", &choice_type, NODE(access), NULL, "Which jobs may share it.",
     .choices = node_access_choices},
    {"PRIORITY", &count_type, NODE(priority), NULL,
     "Its rank under `NODEALLOCATIONPOLICY PRIORITY`.", -BILLION, BILLION},
    {"PRIORITYF", &formula_type, NODE(formula), NULL, "A formula for that rank.",
     .choices = formula_terms},
    {"SPEED", &real_type, NODE(speed), "1.0", "Its rank under `FASTEST`."},
    {"MAXPROC", &count_type, NODE(max_procs), NULL, "Processors in use.", .is_limit = true},
    {"MAXJOB", &count_type, NODE(max_jobs), NULL, "Jobs at one time.", .is_limit = true},
    {"MAXJOBPERUSER", &count_type, NODE(max_jobs_per_user), NULL, "Jobs of each user.",
     .is_limit = true},
    {"MAXPROCPERUSER", &count_type, NODE(max_procs_per_user), NULL, "Processors of each user.",
     .is_limit = true},
    {"PROLOGUE PROLOG", &command_type, NODE(prologue), NULL,
     "It runs before each job: a program in the node's `hook_folders`, and any arguments."},
    {"EPILOGUE EPILOG", &command_type, NODE(epilogue), NULL, "Likewise after each job."},
    {"HEALTHCHECK", &command_type, NODE(health_check), NULL,
     "Likewise, to say whether the node is well."},
    {"HEALTHCHECKINTERVAL", &duration_type, NODE(health_interval_s), NULL,
     "The pause between checks, in place of the agent's five minutes.", .min = 1},
    {"REBOOTPROGRAM", &command_type, NODE(reboot_program), NULL,
     "Likewise, for `waka nodes reboot`."},
    {"POWERPOLICY", &choice_type, NODE(power_policy), "ONDEMAND",
     "`STATIC` exempts it from power saving.", .choices = power_policies},
    {"NODEIDLEPOWERTHRESHOLD", &duration_type, NODE(idle_s), NULL, "In place of the global one.",
     .min = 1},
    IGNORED("COMMENT ENABLEPROFILING", "it has no bearing on scheduling"),
    UNSUPPORTED("RACK SLOT FRAME SWITCH", "Waka does not place jobs by where their nodes stand"),
    UNSUPPORTED("MAXLOAD MAXPEPERJOB PROCSPEED NODETYPE OS ARCH CHARGERATE",
                "Waka does not know this of a node"),
    UNSUPPORTED("OSLIST PROVRM", "Waka does not provision nodes"),
    UNSUPPORTED("TRIGGER", NO_TRIGGERS),
    {0}};

/* Standing reservations */

static const struct choice periods[] = {
    {"DAY DAILY", PERIOD_DAY},
    {"WEEK", PERIOD_WEEK},
    {"INFINITY", PERIOD_INFINITY},
    {"INFINITE", PERIOD_INFINITY, .maui = "this is INFINITY, but Maui took it for DAY"},
    {0}};

static const struct choice accesses[] = {
    {"DEDICATED", RESERVATION_FLAG(DEDICATEDRESOURCE)}, {"SHARED", 0}, {0}};

#define FLAG_CHOICE(name)                                                                          \
    {                                                                                              \
#name, RESERVATION_FLAG(name)                                                              \
    }

static const struct choice reservation_flags[] = {
    RESERVATION_FLAG_NAMES(FLAG_CHOICE),
    {"PREEMPTEE SINGLEUSE", .unsupported = "only the configuration ends a standing reservation"},
    {"TIMEFLEX DEDICATEDNODE ADVRES ACLOVERLAP NOCHARGE", .unsupported = "Waka has no such flag"},
    {0}};

#define STANDING_DRAFT(field) offsetof(struct standing_draft, field)
#define STANDING(field) STANDING_DRAFT(settings.field)
#define ACL(names, type, doc)                                                                      \
    {                                                                                              \
        names, &acl_type, STANDING_DRAFT(acl), NULL, doc, .variant = ACL_TYPE(type)                \
    }

static const struct parameter standing_attributes[] = {
    {"PERIOD", &choice_type, STANDING(period), "DAY", "How often it comes round.",
     .choices = periods},
    {"DAYS", &days_type, STANDING(days), "ALL", "The days on which a daily window opens."},
    {"STARTTIME", &clock_type, STANDING(start_s), NULL,
     "From midnight or, in a week, from Sunday's midnight."},
    {"ENDTIME", &clock_type, STANDING(end_s), NULL,
     "Likewise. One before the start is in the next period."},
    {"WSTARTTIME", &clock_type, STANDING_DRAFT(week_start_s), NULL, "`STARTTIME` for a week."},
    {"WENDTIME", &clock_type, STANDING_DRAFT(week_end_s), NULL, "`ENDTIME` for a week."},
    {"DEPTH", &count_type, STANDING(depth), "2", "Windows that are listed. All of them bind.", 0,
     64},
    {"HOSTLIST", &hosts_type, STANDING(hosts), NULL, "The nodes that it may hold."},
    {"NODEFEATURES FEATURES", &features_type, STANDING(features), NULL, "Nodes need all of these."},
    {"PARTITION", &name_type, STANDING(partition), NULL, "Nodes must be in it."},
    {"TASKCOUNT", &count_type, STANDING(task_count), NULL,
     "Tasks in total. Without it, all that the hosts hold."},
    {"RESOURCES", &task_type, STANDING(task), NULL, "One task. Without it, a whole node."},
    {"TPN", &count_type, STANDING(tasks_per_node), NULL,
     "Tasks are taken on a node in multiples of this."},
    {"ACCESS", &choice_type, STANDING_DRAFT(access_flags), "DEDICATED",
     "Whether counted tasks may lie on other reservations. It admits no job.", .choices = accesses},
    ACL("USERLIST", USER, "Users."),
    ACL("GROUPLIST", GROUP, "Groups."),
    ACL("ACCOUNTLIST", ACCOUNT, "Accounts, each with those below it."),
    ACL("CLASSLIST", CLASS, "Classes."),
    ACL("QOSLIST", QOS, "QOS."),
    ACL("JOBATTRLIST", JOB_ATTRIBUTE, "`PREEMPTEE` is any job that can be preempted."),
    ACL("TIMELIMIT", DURATION, "The time that a job spends inside it."),
    {"MAXTIME", &max_time_type, STANDING_DRAFT(max_time), NULL,
     "The same, but a second value replaces the first.", .variant = ACL_TYPE(DURATION)},
    ACL("PROCLIMIT", PROCS, "A job's processors: at most so many, or as in `PROCLIMIT>=4`."),
    {"TASKLIMIT", &acl_type, STANDING_DRAFT(acl), NULL, "Likewise its tasks.",
     .variant = ACL_TYPE(TASKS),
     .maui = "TASKLIMIT matches jobs by their tasks, but in Maui it never matched"},
    {"OWNER", &owner_type, STANDING(owner), NULL, "For `OWNERPREEMPT`. It admits no job."},
    {"FLAGS", &flags_type, STANDING(flags), NULL, "See the reservations guide.",
     .choices = reservation_flags},
    IGNORED("COMMENT", "it has no bearing on scheduling"),
    UNSUPPORTED("IDLETIME", "a reservation holds its nodes however long they are idle"),
    UNSUPPORTED("PRIORITY", "only the configuration ends a standing reservation"),
    UNSUPPORTED("CHARGEACCOUNT CHARGEUSER", "nobody is charged for idle reserved time"),
    UNENFORCED("TIMELOGIC", "write `*` after the TIMELIMIT to require it"),
    UNENFORCED("DISABLE", "a standing reservation holds until its lines are deleted"),
    UNSUPPORTED("ROLLBACKOFFSET RSVGROUP RSVACCESSLIST MAXJOB", "Waka has no such attribute"),
    UNSUPPORTED("TRIGGER", NO_TRIGGERS),
    {0}};

/* The rest */

static const struct parameter bucket_parameters[] = {
    {"RESERVATIONDEPTH", &count_type, offsetof(struct bucket, depth), NULL,
     "Blocked jobs, among those that compete, whose start backfill must not delay. Bucket 0 has "
     "1."},
    {"RESERVATIONQOSLIST", &names_type, offsetof(struct bucket, qos_names), NULL,
     "The QOS of a bucket; without it, all. A job is in the first bucket that takes it."},
    {0}};

static const struct parameter admin_attributes[] = {
    {"USERS", &admins_type, 0, NULL, "`ADMINCFG[1]` is Moab's spelling of `ADMIN1`, and so on."},
    IGNORED("NAME", "it has no bearing on scheduling"),
    UNSUPPORTED("GROUPS ENABLEPROXY", "a level is a list of users, with fixed rights"),
    UNENFORCED("SERVICES", "the users of a level have all of its rights"),
    {0}};

static const struct parameter scheduler_attributes[] = {
    {"MODE", &server_mode_type, offsetof(struct config, starts_no_jobs), NULL, "As `SERVERMODE`.",
     .choices = server_modes},
    IGNORED("SERVER FBSERVER HOMEDIR RECOVERYACTION",
            "addresses and paths are each replica's own settings"),
    {"MINJOBID", &count_type, offsetof(struct config, first_job_id), NULL,
     "No new job has a lower number.", 0, INT32_MAX},
    UNSUPPORTED("FLAGS MAXJOBID", "Waka has no such setting"),
    UNSUPPORTED("TRIGGER", NO_TRIGGERS),
    {0}};

static const struct parameter accounting_attributes[] = {
    FIXED("TYPE", "NONE",
          "Waka asks no allocation manager, and blocks no job for lack of funds there; `waka "
          "allocation` keeps its own"),
    UNSUPPORTED("*", "Waka asks no allocation manager, and blocks no job for lack of funds there; "
                     "`waka allocation` keeps its own"),
    {0}};

static const struct parameter resource_manager_attributes[] = {
    FIXED("TYPE", "PBS TORQUE", "Waka is its own resource manager, and consults no other"),
    IGNORED("HOST SERVER PORT EPORT NMPORT TIMEOUT AUTHTYPE VERSION SUBMITCMD SBINDIR CONFIGFILE "
            "SOCKETPROTOCOL WIREPROTOCOL ADMINEXEC",
            "Waka is its own resource manager"),
    UNSUPPORTED("*", "Waka is its own resource manager, and has no such setting"),
    {0}};

const struct block blocks[BLOCKS] = {
    [CREDENTIAL_USER] = {"USERCFG", credential_attributes},
    [CREDENTIAL_GROUP] = {"GROUPCFG", credential_attributes},
    [CREDENTIAL_ACCOUNT] = {"ACCOUNTCFG", credential_attributes},
    [CREDENTIAL_CLASS] = {"CLASSCFG", credential_attributes},
    [CREDENTIAL_QOS] = {"QOSCFG", credential_attributes},
    [BLOCK_SYSTEM] = {"SYSCFG", credential_attributes},
    [BLOCK_NODE] = {"NODECFG", node_attributes},
    [BLOCK_STANDING] = {"SRCFG", standing_attributes},
    [BLOCK_SUBMIT_RULE] = {"SUBMITCFG", submit_rule_attributes},
    [BLOCK_BUCKET] = {NULL, bucket_parameters},
    [BLOCK_ADMIN] = {"ADMINCFG", admin_attributes},
    [BLOCK_SCHEDULER] = {"SCHEDCFG", scheduler_attributes},
    [BLOCK_ACCOUNTING] = {"AMCFG", accounting_attributes},
    [BLOCK_RESOURCE_MANAGER] = {"RMCFG", resource_manager_attributes},
};

#define SR(attribute)                                                                              \
    {                                                                                              \
        "SR" attribute, BLOCK_STANDING, attribute                                                  \
    }
#define PER(word, kind)                                                                            \
    {"MAXJOBPER" word "COUNT", kind, "MAXJOB"}, {"SMAXJOBPER" word "COUNT", kind, "SMAXJOB"},      \
        {"MAXPROCPER" word "COUNT", kind, "MAXPROC"},                                              \
        {"SMAXPROCPER" word "COUNT", kind, "SMAXPROC"},                                            \
        {"MAXNODEPER" word "COUNT", kind, "MAXNODE"},                                              \
        {"SMAXNODEPER" word "COUNT", kind, "SMAXNODE"}, {"MAXPSPER" word "COUNT", kind, "MAXPS"},  \
    {                                                                                              \
        "MAXJOBQUEUEDPER" word "COUNT", kind, "MAXIJOB"                                            \
    }

/* clang-format off */
const struct old_key old_keys[] = {
    SR("ACCESS"), SR("ACCOUNTLIST"), SR("CHARGEACCOUNT"), SR("CLASSLIST"), SR("DAYS"), SR("DEPTH"),
    SR("ENDTIME"), SR("FEATURES"), SR("FLAGS"), SR("GROUPLIST"), SR("HOSTLIST"), SR("IDLETIME"),
    SR("MAXTIME"), SR("PARTITION"), SR("PERIOD"), SR("PRIORITY"), SR("QOSLIST"), SR("RESOURCES"),
    SR("STARTTIME"), SR("TASKCOUNT"), SR("TPN"), SR("USERLIST"), SR("WSTARTTIME"), SR("WENDTIME"),
    {"SYSTEMDEFAULTJOBWALLTIME", (enum block_id)CREDENTIAL_CLASS, "DEFAULT.WCLIMIT"},
    PER("USER", (enum block_id)CREDENTIAL_USER),
    PER("GROUP", (enum block_id)CREDENTIAL_GROUP),
    PER("ACCOUNT", (enum block_id)CREDENTIAL_ACCOUNT),
    {0}};
/* clang-format on */
