/* The limits that are kept in a list, because a site may name any number of them: those on generic
 * resources, such as MAXGPU and MAXGRES[gpus:h100], and MAXSUBMITJOBS.
 *
 * A credential's list begins with its latest setting and ends with those of [DEFAULT], so the first
 * entry about something is the one in force. Unlike Maui's limits, these may be 0. */
#pragma once

#include "sched/config/table.h"

enum named_limit_kind {
    NAMED_RUNNING,   /* MAXGPU, MAXGRES[name] */
    NAMED_IDLE,      /* MAXIGPU, MAXIGRES[name] */
    NAMED_OVERRIDE,  /* OMAXGPU, OMAXGRES[name] */
    NAMED_JOB_MAX,   /* MAX.GPU, MAX.GRES[name] */
    NAMED_JOB_MIN,   /* MIN.GPU, MIN.GRES[name] */
    NAMED_SUBMITTED, /* MAXSUBMITJOBS */
};

/* Whom a limit binds: a user or a group within the credential, or all of its jobs together. */
struct limit_target {
    enum credential_kind kind; /* CREDENTIAL_KINDS: all together. */
    const char *name;          /* In a limit, NULL for each one that has no limit by name. */
};
#define WHOLE_CREDENTIAL ((struct limit_target){CREDENTIAL_KINDS})

struct named_limit {
    enum named_limit_kind kind;
    const char *gres; /* In lower case: see gres_is_called(). "" for MAXSUBMITJOBS. */
    struct limit_target target;
    struct limit limit; /* It is not set if NONE has lifted an earlier one. */
    const struct named_limit *earlier;
    unsigned count; /* Of this and all earlier ones. */
};

/* Its field is a credential's list, and its `variant` the kind. */
extern const struct value_type named_limit_type;

/* The name of an attribute of such a row as the record of settings has it; `typed` if it is none.
 */
const char *named_limit_spelling(struct arena *arena, const struct parameter *row,
                                 const char *typed);

/* Of struct named_limit: those that are in force, one for each resource, in the order of the file.
 * Unref it. */
GPtrArray *named_limits_of(const struct credential_settings *settings, enum named_limit_kind kind,
                           struct limit_target target);

/* In such an array; or NULL. */
const struct named_limit *named_limit_on(const GPtrArray *limits, const char *gres);

#define for_each_named_limit(name, array)                                                          \
    for (const struct named_limit *const *name##_at = (void *)(array)->pdata, *name;               \
         name##_at && ((name) = *name##_at); name##_at++)
