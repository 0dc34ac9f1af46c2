/* A job's credentials: all that it counts against in limits and fairshare.
 *
 * They are a list. It begins with the job's own user, group, account, class and QOS, in the order
 * of enum credential_kind, so each of those is found by its kind. Whatever else a job comes to
 * count against follows them, and needs only to be added in job_credentials_named(). */
#pragma once

#include "sched/config/credentials.h"

struct policy;

struct credential_name {
    enum credential_kind kind;
    const char *name; /* "" if the job has none of this kind. */
};

/* Of a job that counts against `group`, which is one of its owner's. Free the list, which borrows
 * the names. */
struct credential_name *job_credentials_named(const Waka__JobSpec *spec, const char *group,
                                              size_t *count);

/* One user, group, account, class or QOS, with its settings and its use. A policy owns it. */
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

/* It is made if there is none. */
struct credential *job_credentials_find(struct policy *policy, enum credential_kind kind,
                                        const char *name);

/* Over a list of struct credential that ends with NULL. */
#define for_each_credential(name, list)                                                            \
    for (struct credential *const *name##_at = (list), *name; ((name) = *name##_at); name##_at++)
