/* A job's credentials: all that it counts against in limits and fairshare.
 *
 * They are a list. It begins with the job's own user, group, account, class and QOS, in the order
 * of enum credential_kind, so each of those is found by its kind. The accounts above its own
 * follow, the nearest first. */
#pragma once

#include "sched/config/accounts.h"

struct policy;

struct credential_name {
    enum credential_kind kind;
    const char *name;              /* "" if the job has none of this kind. */
    const struct account *account; /* Set for an account that the configuration has. */
};

/* Of a job that counts against `group`, which is one of its owner's. Free the list, which borrows
 * the names. */
struct credential_name *job_credentials_named(const struct config *config,
                                              const Waka__JobSpec *spec, const char *group,
                                              size_t *count);

/* One user, group, account, class or QOS, with its settings and its use. A policy owns it. */
struct credential {
    enum credential_kind kind;
    const char *name;
    const char *row_name; /* In the usage table. */
    const struct credential_settings *settings;
    const struct account *account; /* Of an account that the configuration has. */
    bool has_no_limits;            /* Once limit_rules.c has found none on it or within it. */

    /* Of an account, for account_limits.c. */
    bool is_studied;
    struct funds *funds;
    const struct applied_limit *closure;

    /* As of policy_begin(). */
    int64_t running_jobs, running_procs;
    double usage;  /* Decayed: of running jobs, and then of the stored rows too... */
    bool has_rows; /* ...once somebody has asked. An account then has those below it too. */

    /* What its own row adds, and the policy's `usage_period` when that was read; 0 if it was not.
     */
    double stored;
    int64_t stored_in_period;
};

/* It is made if there is none. */
struct credential *job_credentials_find(struct policy *policy, enum credential_kind kind,
                                        const char *name);

struct credential *job_credentials_of_account(struct policy *policy, const struct account *account);

/* The name in the usage table of one user's work within one account, to free. Accounts that the
 * configuration lacks all count as "". */
#define MEMBER_ROW_PREFIX "member:"
char *job_credentials_member_row(const struct account *account, const char *user);
/* The same as a credential, with the user's name and settings. */
struct credential *job_credentials_member(struct policy *policy, const struct account *account,
                                          const char *user);

/* Over a list of struct credential that ends with NULL. */
#define for_each_credential(name, list)                                                            \
    for (struct credential *const *name##_at = (list), *name; ((name) = *name##_at); name##_at++)
