/* What USERCFG, GROUPCFG, ACCOUNTCFG, CLASSCFG, QOSCFG and SYSCFG say about one credential.
 * Everything here belongs to the configuration that it came from. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "job.pb-c.h"

enum credential_kind {
    CREDENTIAL_USER,
    CREDENTIAL_GROUP,
    CREDENTIAL_ACCOUNT,
    CREDENTIAL_CLASS,
    CREDENTIAL_QOS,
    CREDENTIAL_KINDS
};

/* What a limit counts. */
enum measure {
    MEASURE_JOBS,
    MEASURE_PROCS,
    MEASURE_NODES,
    MEASURE_PE,
    MEASURE_PROC_SECONDS,
    MEASURE_WALLTIME_S,
    MEASURE_MEMORY_MB,
    MEASURES
};

/* One number sets both `soft` and `hard`. */
struct limit {
    bool set;
    int64_t soft, hard;
    const char *name;   /* Such as "MAXPROC". */
    const char *origin; /* Such as "USERCFG[DEFAULT] at waka.cfg:3". */
};

/* MAXPROC[GROUP], MAXPROC[GROUP:lab] or MAXPROC[USER:ann]: a limit within an account,
 * a class or a QOS. */
struct member_limit {
    enum credential_kind kind;
    const char *name; /* NULL: each one that has no limit by name. */
    struct limit limit;
    const struct member_limit *earlier; /* Which this one overrides, if it is for the same. */
};

/* A QLIST or PLIST. */
struct access_list {
    const char *const *names; /* Ends with NULL. NULL itself if no list was given. */
    enum {
        ACCESS_ADDS,
        ACCESS_INTERSECTS, /* `&` */
        ACCESS_REPLACES,   /* `^` */
    } mode;
};

struct fairshare_target {
    enum {
        TARGET_NONE,
        TARGET_PLAIN,
        TARGET_FLOOR,        /* `+` */
        TARGET_CEILING,      /* `-` */
        TARGET_CAP_ABSOLUTE, /* `^`: `value` is decayed usage, in FSPOLICY's own unit. */
        TARGET_CAP_RELATIVE, /* `%` */
    } kind;
    double value; /* In percent, but for an absolute cap. */
};

/* QFLAGS, JOBFLAGS and FLAGS. Any credential may carry them; a job has those of all its own. */
enum credential_flag {
    FLAG_PREEMPTOR = 1 << 0,
    FLAG_PREEMPTEE = 1 << 1,
    FLAG_PREEMPT_OVER_SOFT_LIMIT = 1 << 2, /* PREEMPTSPV */
    FLAG_DEDICATED = 1 << 3,
    FLAG_NO_BACKFILL = 1 << 4,
    FLAG_NO_RESERVATION = 1 << 5,
    FLAG_RESERVE_ALWAYS = 1 << 6,
    FLAG_USE_RESERVED = 1 << 7, /* USERESERVED, ADVRES */
    FLAG_SPAN = 1 << 8,
    FLAG_IGNORE_HOSTLIST = 1 << 9,
    /* Exemptions. IGNUSER, IGNSYSTEM and IGNALL also set the narrower bits that they imply. */
    FLAG_IGNORE_USER_JOBS = 1 << 10,
    FLAG_IGNORE_USER_PROCS = 1 << 11,
    FLAG_IGNORE_USER_NODES = 1 << 12,
    FLAG_IGNORE_USER_PROC_SECONDS = 1 << 13,
    FLAG_IGNORE_USER_IDLE_JOBS = 1 << 14,
    FLAG_IGNORE_USER = 1 << 15,
    FLAG_IGNORE_SYSTEM_PROCS = 1 << 16,
    FLAG_IGNORE_SYSTEM_WALLTIME = 1 << 17,
    FLAG_IGNORE_SYSTEM_PROC_SECONDS = 1 << 18,
    FLAG_IGNORE_ALL = 1 << 19,
};

/* The advance reservations that a credential's users may make for themselves. */
struct allowance {
    int64_t count;      /* RSVMAXCOUNT: at one time. 0, the default: none. */
    int64_t procs;      /* RSVMAXPROC: in all of them together. 0: no limit. */
    int64_t duration_s; /* RSVMAXDURATION: of each. 0: no limit. */
};

/* Names that several lines add to. */
struct name_list {
    const char *const *names; /* Ends with NULL. */
    const struct name_list *earlier;
};

/* SHARES[USER:ann] */
struct user_shares {
    const char *user;
    int64_t shares;
    const struct user_shares *earlier;
};

struct gres_rate {
    const char *name; /* Perhaps with a type. */
    int64_t rate;
};

/* CHARGERATE: what each thing costs in an hour, in thousandths. */
struct charge_rates {
    int64_t proc, memory_gb;
    size_t n_gres;
    struct gres_rate *gres;
};

/* What only ACCOUNTCFG has. accounts.h has what follows from it. */
struct account_settings {
    const char *parent;
    const struct name_list *users, *groups, *managers;
    const struct user_shares *user_shares;
    const struct hostlist *own_nodes;
    unsigned last_day; /* ENDDATE, as a GDate's Julian day; 0: none. */
};

/* DEFAULT.MEM or DEFAULT.PMEM, whichever was given last. */
struct default_memory {
    int64_t size_mb; /* 0: none. */
    bool is_per_proc;
};

/* `running`, `idle`, `per_user`, `override_running` and `override_idle` each point to MEASURES
 * limits. Until a line sets one of them, they are shared with [DEFAULT]. */
struct credential_settings {
    const char *name; /* "DEFAULT" for a credential that has no line of its own. */
    int64_t priority;
    struct fairshare_target fairshare;
    unsigned flags;

    const struct limit *running; /* MAXJOB, MAXPROC, ... */
    const struct limit *idle;    /* MAXIJOB, MAXIPROC, ... */
    struct limit bookings;       /* MAXRSV. It alone may be set to 0. */
    struct allowance allowance;
    const struct named_limit *named_limits; /* MAXGPU, MAXSUBMITJOBS, ...: see named_limits.h. */

    /* Of each job. */
    struct limit job_walltime_s; /* MAX.WCLIMIT */
    struct limit job_procs;      /* MAXPROCPERJOB */
    struct limit job_nodes;      /* MAXNODEPERJOB */
    int64_t default_walltime_s;  /* 0: none. */

    /* A default is allowed although it may not be in the list. NULL: none. */
    struct access_list qos_list, partition_list;
    const char *default_qos, *default_partition;

    /* Users and groups: ADEF and ALIST. */
    const char *default_account;
    const char *const *account_list;

    int64_t shares;                  /* Users and accounts. */
    struct account_settings account; /* Accounts only. */

    /* Classes and QOS. NULL: not set. */
    const char *const *required_accounts, *const *excluded_accounts;
    const struct charge_rates *charge_rates;
    int64_t charge_factor; /* In thousandths. */

    /* Accounts, classes and QOS: for each user within it (MAXJOBPERUSER, MAXPROC[USER], ...). */
    const struct limit *per_user;
    const struct member_limit *members[MEASURES]; /* See credential_limit_within(). */

    /* Classes only. */
    struct limit procs_per_node;         /* MAXPROCPERNODE */
    int64_t default_tasks_per_node;      /* DEFAULT.TPN; 0: none. */
    const char *const *default_features; /* Ends with NULL; NULL: none. */
    const struct hostlist *hosts;        /* Where its jobs may run; NULL: anywhere. */
    int64_t overrun_s;                   /* WCOVERRUN; -1: the global one. */
    Waka__NodeAccess node_access;
    int64_t tier; /* PRIORITYTIER */
    bool stopped; /* It starts no job. */
    /* Who and what it takes, and where it sends them on. NULL and 0: not set. */
    bool disabled; /* An account may be, too. */
    bool routed_only;
    const char *const *route, *const *required_users, *const *required_groups;
    const char *const *excluded_qos;
    int64_t walltime_min_s, procs_min, nodes_min, memory_min_mb, memory_max_mb;
    struct default_memory default_memory;
    int64_t proc_memory_max_mb;               /* MAX.PMEM */
    int64_t default_gpu_procs, gpu_procs_max; /* DEFAULT.PROCPERGPU and MAX.PROCPERGPU */

    /* QOS only. */
    int64_t queue_time_weight, xfactor_weight; /* Added to the global ones. */
    int64_t queue_time_target_s;               /* 0: none. */
    double xfactor_target;                     /* 0: none. */
    /* In place of the limits of the job's other credentials. */
    const struct limit *override_running; /* OMAXJOB, ... */
    const struct limit *override_idle;    /* OMAXIJOB, ... */
    struct limit override_job_procs;      /* OMAXJPROC */
    struct limit override_job_walltime_s; /* OMAXJWC */
};

/* What a credential has where the site said nothing. Its name is "". */
extern const struct credential_settings credential_unset;

/* The limit that an account, class or QOS puts on one user or group within it. Never NULL. */
const struct limit *credential_limit_within(const struct credential_settings *settings,
                                            enum credential_kind kind, const char *name,
                                            enum measure measure);

/* "user", "group", "account", "class" or "qos". */
const char *credential_kind_name(enum credential_kind kind);
