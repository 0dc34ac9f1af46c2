/* The inside of a policy, for the files of this folder. All of it belongs to the policy. */
#pragma once

#include "proto/arena.h"
#include "sched/config/config.h"
#include "sched/config/quota_set.h"
#include "sched/policy/usage_profile.h"

/* The ceiling of a job that is exempt from a limit. Its use still counts against the others. */
#define UNLIMITED (INT64_MAX / 4)

/* Processor equivalents are counted in hundredths. */
#define PE_SCALE 100

/* What is taken under one limit, by all the jobs that it binds. */
struct limit_usage {
    struct usage_profile profile;
    int64_t count;   /* For limits on idle jobs and on bookings, which have no span. */
    GArray *line;    /* Jobs that it holds back, whose turns need not be worked out yet... */
    unsigned served; /* ...but for this many. */
    unsigned trial;
    int64_t trial_amount;
};

enum bound_kind {
    BOUND_RUNNING,
    BOUND_IDLE,
    BOUND_BOOKINGS,
    BOUND_FAIRSHARE,
    BOUND_KINDS
};

/* One limit as it binds one combination of credentials. */
struct applied_limit {
    enum bound_kind kind;
    enum measure measure;
    const char *gres; /* If set, this is counted instead of the measure. */
    int64_t soft, hard;
    struct limit_usage *limit_usage;
    void *owner; /* Whose limit it is: a turn is kept under all of one owner's limits. */
    bool in_the_way;

    const char *name, *subject, *origin;
    const char *rule; /* `SET/RULE`, or NULL. */
};

struct credential {
    enum credential_kind kind;
    const char *name;
    const char *row_name; /* In the usage table. */
    const struct credential_settings *settings;

    /* As of policy_begin(). */
    int64_t running_jobs, running_procs;
    double usage;  /* Decayed: of running jobs, and then of the stored rows too... */
    bool has_rows; /* ...once somebody has asked. */
};

/* A quota rule that matches a job if its host does. */
struct host_rule {
    const struct quota_set *set;
    const struct quota_rule *rule;
    GHashTable *bounds_of_host; /* Of GArray of struct bound; under "" if hosts share the limit. */
};

/* The whole of a standing. */
struct terms {
    struct job_policy standing;
    struct policy *policy;
    Waka__JobSpec key;   /* Only the credentials of the jobs that it is for. */
    const char **groups; /* All of the key's. */
    const char *names[CREDENTIAL_KINDS];
    struct credential *credentials[CREDENTIAL_KINDS];
    GArray *bounds[BOUND_KINDS]; /* Of struct bound. */
    GArray *host_rules;          /* Of struct host_rule, by set and in order. */

    /* The part of a priority that is the same for all of its jobs, as of one pass. */
    unsigned priced_in_pass;
    double common_sums[COMPONENTS];
};

struct policy {
    const struct model *model;
    const struct config *config;
    unsigned config_changes; /* The model's count when this was made. */
    struct arena *arena;
    GHashTable *terms;
    GHashTable *credentials; /* By row name. */
    GHashTable *limit_usages;
    struct credential everybody; /* Of no kind. */

    /* What the configuration makes use of. */
    bool has_limits, has_soft_limits;
    unsigned overridden_running, overridden_idle; /* Bits of the measures that a QOS overrides. */
    uint32_t weighted_factors;                    /* Bits. */
    bool has_qos_weights;

    unsigned pass;
    int64_t now_s;
    int64_t next_relief_s;
    GHashTable *beyond_soft_idle; /* The bound that each such job's spec is beyond. */

    struct cluster_size {
        bool known;
        int64_t procs, memory_mb, widest_node_procs;
    } size;

    struct {
        unsigned number;
        int64_t start_s;
        bool has_node;
    } trial;
};

static inline struct terms *terms_of(const struct job_demand *claim)
{
    return (struct terms *)claim->standing;
}

#define for_each_bound(name, array)                                                                \
    for (struct applied_limit *name = (void *)(array)->data,                                       \
                              *name##_end = (name) ? (name) + (array)->len : NULL;                 \
         (name) != name##_end; (name)++)

/* policy.c */
/* Good for claims and their bounds, but not for a pass: it spares a look at every credential. */
struct policy *policy_for_admission(const struct model *model);
/* The credentials that a job counts against. */
void names_of_spec(const struct config *config, const Waka__JobSpec *spec,
                   const char *names[CREDENTIAL_KINDS]);
struct credential *policy_credential(struct policy *policy, enum credential_kind kind,
                                     const char *name);
struct limit_usage *policy_limit_usage(struct policy *policy, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
/* A claim with no standing. */
struct job_demand claim_of_spec(const Waka__JobSpec *spec);
struct cluster_size cluster_size_of(const struct model *model);
int64_t claim_equivalents(const struct job_demand *claim, const struct cluster_size *size);
/* What a job counts under a limit; for a measure that declines, in each second that it has left. */
int64_t claim_rate(const struct job_demand *claim, enum measure measure);
/* The same, with its whole walltime left. */
int64_t claim_amount(const struct job_demand *claim, enum measure measure);

static inline bool measure_declines(enum measure measure)
{
    return measure == MEASURE_PROC_SECONDS || measure == MEASURE_WALLTIME_S;
}

/* limit_rules.c */
/* Notes in a policy what one credential's settings make use of. A GHFunc. */
void bounds_survey(void *name, void *value, void *data);
void bounds_collect(struct terms *terms);
/* The one under the user's own MAXPROC. */
struct limit_usage *bounds_user_procs(struct policy *policy, const char *user);
/* The limits on one job, less those that it is exempt from. The subject of each is set. */
GArray *bounds_on_each_job(const struct terms *terms);

/* quotas.c */
void quotas_collect(struct terms *terms);
/* The bounds of the first rule from `*cursor` on that matches on this node, or NULL. It moves the
 * cursor, which begins at 0, on to the next set. */
GArray *quotas_next_on(const struct terms *terms, const struct node *node, unsigned *cursor);

/* reserved_usage.c */
void reserved_usage_charge(struct policy *policy);
/* For a job that names a reservation. */
bool reserved_usage_covers(const struct applied_limit *bound, const struct job_demand *claim);

/* limits.c */
void limit_usage_clear_line(struct limit_usage *limit_usage);
int64_t bound_rate(const struct applied_limit *bound, const struct job_demand *claim);
int64_t gres_count(Waka__Gres *const *gres, size_t count, const char *name);
void limits_charge_active(const struct job_demand *claim, const Waka__JobStatus *status);
/* Whether starting the job now would pass a soft limit that is below the hard one. */
bool limits_would_pass_soft(const struct job_demand *claim);

/* host_limits.c */
void placement_charge(const struct job_demand *claim, struct charge charge,
                      Waka__Share *const *shares, size_t share_count);
void placement_refund(const struct job_demand *claim);

/* limit_text.c */
char *bound_format_amount(const struct applied_limit *bound, int64_t amount);

/* priority.c */
void priority_survey(struct policy *policy);
bool priority_order_drifts(const struct policy *policy);

/* fairshare.c */
void fairshare_accrue(const struct job_demand *claim, const Waka__JobStatus *status);
/* Adds what a running job's present stretch has used to `windows`, the present one first. */
void fairshare_spread(const struct job_demand *claim, const Waka__JobStatus *status,
                      double *windows);
double fairshare_usage(struct policy *policy, struct credential *credential);
double fairshare_percent(struct policy *policy, struct credential *credential);
double fairshare_deviation(struct policy *policy, struct credential *credential);
bool fairshare_is_over_cap(struct policy *policy, struct credential *credential);

/* When the present stretch of running began. One that seems longer than the job may run has seen
 * the clocks jump. */
static inline int64_t stretch_start_s(const struct config *config, const Waka__JobSpec *spec,
                                      const Waka__JobStatus *status, int64_t now_s)
{
    int64_t longest_s =
        spec->walltime_s + config_overrun_s(config, spec->queue) + config->kill_delay_s;
    return MAX(MAX(status->started_s, status->resumed_s), now_s - longest_s);
}
