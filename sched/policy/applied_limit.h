/* One limit of the configuration, as it binds one combination of credentials. */
#pragma once

#include "sched/config/credentials.h"
#include "sched/policy/limit_usage.h"

/* The ceiling of a job that is exempt from a limit. Its use still counts against the others. */
#define UNLIMITED (INT64_MAX / 4)

enum limit_level {
    LIMIT_SOFT,
    LIMIT_HARD
};

enum limit_scope {
    LIMIT_RUNNING,
    LIMIT_IDLE,
    LIMIT_BOOKINGS,
    LIMIT_FAIRSHARE,
    LIMIT_SCOPES, /* A job's policy has a list for each of the above. */
    LIMIT_FUNDS = LIMIT_SCOPES,
    LIMIT_CLOSURE, /* From the time `hard` on, for the reason in `subject`. */
};

struct applied_limit {
    enum limit_scope kind;
    enum measure measure;
    const char *gres; /* If set, this is counted instead of the measure. */
    int64_t soft, hard;
    struct limit_usage *usage;
    void *owner; /* Whose limit it is: a turn is kept under all of one owner's limits. */
    bool in_the_way;
    bool counts_whole_nodes; /* See whole_nodes.h. */

    const char *name, *subject, *origin;
    const char *rule; /* `SET/RULE`, or NULL. */
};

/* Over a GArray of them. */
#define for_each_limit(name, array)                                                                \
    for (struct applied_limit *name = (void *)(array)->data,                                       \
                              *name##_end = (name) ? (name) + (array)->len : NULL;                 \
         (name) != name##_end; (name)++)

/* The limit in the way. It is cheap to fill in, and lasts until the next policy_begin(). Every
 * `why` may be NULL. */
struct limit_obstacle {
    const struct applied_limit *applied;
    int64_t ceiling;
    int64_t wanted;
    union {
        int64_t at_s;
        int64_t rate; /* LIMIT_FUNDS: the job's. */
    };
    bool soft;
};
