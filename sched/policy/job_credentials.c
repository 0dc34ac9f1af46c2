#include "sched/policy/job_credentials.h"

#include <string.h>

#include "sched/policy/internal.h"

struct credential_name *job_credentials_named(const Waka__JobSpec *spec, const char *group,
                                              size_t *count)
{
    const struct credential_name own[] = {{CREDENTIAL_USER, spec->user},
                                          {CREDENTIAL_GROUP, group},
                                          {CREDENTIAL_ACCOUNT, spec->account},
                                          {CREDENTIAL_CLASS, spec->queue},
                                          {CREDENTIAL_QOS, spec->qos}};
    *count = G_N_ELEMENTS(own);
    return g_memdup2(own, sizeof own);
}

struct credential *job_credentials_find(struct policy *policy, enum credential_kind kind,
                                        const char *name)
{
    g_autofree char *row_name = g_strconcat(credential_kind_name(kind), ":", name, NULL);
    struct credential *credential = g_hash_table_lookup(policy->credentials, row_name);
    if (credential)
        return credential;

    credential = g_new(struct credential, 1);
    *credential = (struct credential){.kind = kind,
                                      .name = strchr(row_name, ':') + 1,
                                      .row_name = row_name,
                                      .settings = config_credential(policy->config, kind, name)};
    g_hash_table_insert(policy->credentials, g_steal_pointer(&row_name), credential);
    return credential;
}
