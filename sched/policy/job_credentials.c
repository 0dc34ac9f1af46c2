#include "sched/policy/job_credentials.h"

#include <string.h>

#include "proto/base/idioms.h"
#include "sched/policy/internal.h"

struct credential_name *job_credentials_named(const struct config *config,
                                              const Waka__JobSpec *spec, const char *group,
                                              size_t *count)
{
    const struct account *account = account_find(config, spec->account);
    const struct credential_name own[] = {{CREDENTIAL_USER, spec->user},
                                          {CREDENTIAL_GROUP, group},
                                          {CREDENTIAL_ACCOUNT, spec->account, account},
                                          {CREDENTIAL_CLASS, spec->queue},
                                          {CREDENTIAL_QOS, spec->qos}};
    *count = G_N_ELEMENTS(own);
    struct credential_name *names = memcpy(
        g_new(struct credential_name, *count + (account ? account->depth : 0)), own, sizeof own);
    while (account && (account = account->parent))
        names[(*count)++] = (struct credential_name){CREDENTIAL_ACCOUNT, account->name, account};
    return names;
}

/* Takes `row_name`, which ends with `name`. */
static struct credential *find_by_row(struct policy *policy, char *row_name,
                                      enum credential_kind kind, const char *name)
{
    struct credential *credential = g_hash_table_lookup(policy->credentials, row_name);
    if (credential) {
        g_free(row_name);
        return credential;
    }
    credential = new_struct(
        struct credential, .kind = kind, .name = row_name + strlen(row_name) - strlen(name),
        .row_name = row_name, .settings = config_credential(policy->config, kind, name));
    if (kind == CREDENTIAL_ACCOUNT)
        credential->account = account_find(policy->config, name);
    g_hash_table_insert(policy->credentials, row_name, credential);
    return credential;
}

struct credential *job_credentials_find(struct policy *policy, enum credential_kind kind,
                                        const char *name)
{
    return find_by_row(policy, g_strconcat(credential_kind_name(kind), ":", name, NULL), kind,
                       name);
}

struct credential *job_credentials_of_account(struct policy *policy, const struct account *account)
{
    if (!policy->accounts)
        policy->accounts =
            arena_array(policy->arena, struct credential *, policy->config->accounts->count);
    struct credential **slot = &policy->accounts[account->index];
    return *slot = *slot ?: job_credentials_find(policy, CREDENTIAL_ACCOUNT, account->name);
}

char *job_credentials_member_row(const struct account *account, const char *user)
{
    return g_strconcat(MEMBER_ROW_PREFIX, account ? account->name : "", ",", user, NULL);
}

struct credential *job_credentials_member(struct policy *policy, const struct account *account,
                                          const char *user)
{
    return find_by_row(policy, job_credentials_member_row(account, user), CREDENTIAL_USER, user);
}
