/* A site's policy, as parsed from its configuration.
 *
 * A configuration never changes once it is parsed, and owns all that it points to. Every field
 * holds its default where the site said nothing. sched/config/parameters.c names each field's key.
 */
#pragma once

#include <glib.h>

#include "proto/base/short_names.h"
#include "sched/config/credentials.h"
#include "sched/config/nodes.h"
#include "sched/config/standing.h"

/* The class that always exists, and the QOS and partition of whatever is in no other. */
#define DEFAULT_CLASS "batch"
#define DEFAULT_NAME "DEFAULT"

enum priority_component {
    COMPONENT_CREDENTIAL,
    COMPONENT_FAIRSHARE,
    COMPONENT_RESOURCES,
    COMPONENT_SERVICE,
    COMPONENT_TARGET,
    COMPONENTS
};

/* Grouped by component. FACTOR_USER + kind and FACTOR_FS_USER + kind follow credential_kind. */
enum priority_factor {
    FACTOR_USER,
    FACTOR_GROUP,
    FACTOR_ACCOUNT,
    FACTOR_CLASS,
    FACTOR_QOS,
    FACTOR_FS_USER,
    FACTOR_FS_GROUP,
    FACTOR_FS_ACCOUNT,
    FACTOR_FS_CLASS,
    FACTOR_FS_QOS,
    FACTOR_FS_TREE,
    FACTOR_NODES,
    FACTOR_PROCS,
    FACTOR_MEMORY,
    FACTOR_PROC_SECONDS,
    FACTOR_WALLTIME,
    FACTOR_PE,
    FACTOR_GPUS,
    FACTOR_GRES,
    FACTOR_USER_PROCS,
    FACTOR_USER_JOBS,
    FACTOR_QUEUE_TIME,
    FACTOR_XFACTOR,
    FACTOR_BYPASS,
    FACTOR_SOFT_VIOLATION,
    FACTOR_TARGET_XFACTOR,
    FACTOR_TARGET_QUEUE_TIME,
    FACTORS
};

struct weight {
    int64_t weight;
    int64_t cap; /* 0: none. */
};

/* GRESWEIGHT[name] */
struct gres_weights {
    size_t n_items;
    struct gres_rate **items;
};

struct priority_settings {
    struct weight components[COMPONENTS];
    struct weight factors[FACTORS];
    struct gres_weights gres_weights; /* FACTOR_GRES is their sum, and has a weight of 1. */
    int64_t xfactor_walltime_min_s;
    bool allow_negative, reject_negative;
    enum {
        ACCRUE_ALWAYS,       /* Also while held. */
        ACCRUE_QUEUE_POLICY, /* The default: not while held. */
    } accrual;
};

struct fairshare_settings {
    enum {
        FAIRSHARE_OFF,
        FAIRSHARE_DEDICATED_PS,
        FAIRSHARE_DEDICATED_PES,
        FAIRSHARE_UTILIZED_PS,
    } policy;
    bool relative; /* FSPOLICY ends in `%`. */
    bool by_tree;  /* Some line has SHARES. */
    int64_t interval_s;
    int64_t depth;
    double decay;
};

struct backfill_settings {
    enum {
        BACKFILL_FIRST_FIT,
        BACKFILL_BEST_FIT,
        BACKFILL_GREEDY,
        BACKFILL_SHORTEST_FIRST,
        BACKFILL_NONE,
    } policy;
    enum {
        METRIC_PROCS,
        METRIC_SECONDS,
        METRIC_PROC_SECONDS,
        METRIC_NODES,
    } metric;
    int64_t depth; /* 0: every job. */
    int64_t schedules_max;
};

#define BUCKETS_MAX 64

struct bucket {
    int64_t depth;
    const char *const *qos_names; /* Ends with NULL. NULL itself: every QOS. */
};

/* Priority reservations. */
struct booking_settings {
    enum {
        BOOKING_CURRENT_HIGHEST,
        BOOKING_HIGHEST,
        BOOKING_NEVER,
    } policy;
    struct bucket buckets[BUCKETS_MAX]; /* See config_bucket_of(). */
    enum {
        THRESHOLD_NONE,
        THRESHOLD_BYPASS,
        THRESHOLD_QUEUE_TIME, /* `threshold` is in seconds. */
        THRESHOLD_XFACTOR,
    } threshold_kind;
    double threshold;
};

enum preempt_policy {
    PREEMPT_REQUEUE,
    PREEMPT_SUSPEND,
    PREEMPT_CANCEL
};

enum node_allocation {
    ALLOCATE_LAST_AVAILABLE,
    ALLOCATE_FIRST_AVAILABLE,
    ALLOCATE_MIN_RESOURCE,
    ALLOCATE_CPU_LOAD, /* Most free processors first. */
    ALLOCATE_PRIORITY,
    ALLOCATE_FASTEST,
};

/* Bits of JOBNODEMATCHPOLICY. */
enum node_match {
    MATCH_EXACT_NODE = 1,
    MATCH_EXACT_PROC = 2
};

struct retention_settings {
    int64_t runs_s, accounting_s, events_s, audit_s;
};

/* Power saving is on if it has both programs. */
struct power_settings {
    const char *down_program, *up_program;
    int64_t idle_s, down_s, up_limit_s;
};

struct config {
    const char *time_zone; /* NULL: the one in the cluster's record. */
    int64_t node_lost_s;
    const char *fence_program; /* Or NULL. */
    struct power_settings power;
    int64_t state_check_s;
    int64_t max_overrun_s;
    int64_t kill_delay_s;
    int64_t kill_delay_max_s;
    int64_t kill_timeout_s;
    int64_t keep_completed_s;
    struct retention_settings keep;
    bool allow_root_jobs;
    bool kills_invalid_depend;
    const char *default_class;
    int64_t first_job_id;
    int64_t user_changes_per_day;
    const char *mail_program;  /* NULL: no mail is sent. */
    const char *submit_filter; /* Or NULL. */
    int64_t submit_filter_limit_s;
    bool starts_no_jobs; /* SERVERMODE TEST and the like: plan, but start and preempt nothing. */

    struct priority_settings priority;
    struct fairshare_settings fairshare;
    struct backfill_settings backfill;
    struct booking_settings booking;

    enum preempt_policy preempt_policy;
    int64_t preempt_grace_s; /* From SIGTERM to SIGKILL. */

    int64_t defer_s; /* 0: never defer. */
    int64_t defer_count;
    int64_t defer_start_count;

    enum node_allocation node_allocation;
    Waka__NodeAccess node_access; /* Never NODE_ACCESS_DEFAULT. */
    unsigned node_match;

    /* Of each job: SYSTEMMAXPROCPERJOB, SYSTEMMAXJOBWALLTIME, SYSTEMMAXPROCSECONDPERJOB. */
    struct limit job_procs, job_walltime_s, job_proc_seconds;
    /* SYSCFG's lists, defaults and flags. No PLIST means every partition. */
    struct credential_settings system;

    struct gres_list tokens; /* NODECFG[GLOBAL] GRES */
    bool has_gres_types;     /* Some line names one. */
    bool has_node_programs;  /* Likewise a hook, a health check or a reboot program. */
    GPtrArray *standing;     /* Of struct standing_reservation, in the file's order. */
    GHashTable *standing_of_name;
    GPtrArray *submit_rules; /* Of struct submit_rule (sched/config/submit_rule.h), likewise. */
    GPtrArray *quota_sets;   /* Of struct quota_set (sched/config/quota_set.h), likewise. */

    /* Of struct credential_settings by name, DEFAULT included. To look one up, see below. */
    GHashTable *credentials[CREDENTIAL_KINDS];

    /* The set of groups, DEFAULT included, that have limits, shares, priorities or flags. */
    GHashTable *counted_groups;

    const struct account_tree *accounts; /* See sched/config/accounts.h. */
    bool has_charge_rates;               /* Some line has CHARGERATE or CHARGEFACTOR. */

    bool has_submit_limits;       /* Some line has MAXSUBMITJOBS. */
    const char *format_2_setting; /* The name of one whose row has `needs_format_2`, or NULL. */

    /* Private. */
    GHashTable *nodes;
    const char *const *admins[3];
    const char *const *admin_hosts;
    bool warns_of_maui;
    struct record *record;
    const struct statements *statements; /* As they are in the files. */
    gatomicrefcount references;
    struct arena *arena;
};

typedef struct config Config;

/* Parses a version that was accepted when it was applied. NULL gives the defaults. */
struct config *config_of_version(const Waka__ConfigVersion *version);
/* The same for a single file's text. */
struct config *config_of_text(const char *text);
/* One that nobody changes any more may be shared, between threads too. Each holder frees it. */
struct config *config_share(struct config *config);
void config_free(struct config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* With [DEFAULT] filled in; never NULL. The name "", as of a job with no account, has no settings.
 */
const struct credential_settings *config_credential(const struct config *config,
                                                    enum credential_kind kind, const char *name);

/* Whether jobs may be submitted to it: `batch`, and whatever CLASSCFG names. */
bool config_has_class(const struct config *config, const char *name);

/* The index of the first bucket that takes this QOS, or -1. */
int config_bucket_of(const struct config *config, const char *qos);

/* How long a job of this class may run past its walltime. */
int64_t config_overrun_s(const struct config *config, const char *class_name);

/* With [DEFAULT] filled in; never NULL. */
const struct node_settings *config_node(const struct config *config, const char *name);

/* Returns a message to unref. Its `capacity` is never NULL. */
const Waka__NodeProfile *config_profile_node(const struct config *config, const Waka__Node *node);

/* How many cluster-wide tokens of this name there are, or -1 if none is declared. */
int64_t config_token_count(const struct config *config, const char *name);

/* Whether ADMIN1, ADMIN2 or ADMIN3 names the user. */
bool config_lists_admin(const struct config *config, int number, const char *user);
bool config_is_admin_host(const struct config *config, const char *host);
