#include "sched/policy/job_credentials.h"

#include <string.h>

#include "sched/policy/internal.h"

struct credential_names job_credentials_named(struct arena *arena, const Waka__JobSpec *spec,
                                              const char *group)
{
    const char *own[CREDENTIAL_KINDS] = {[CREDENTIAL_USER] = spec->user,
                                         [CREDENTIAL_GROUP] = group,
                                         [CREDENTIAL_ACCOUNT] = spec->account,
                                         [CREDENTIAL_CLASS] = spec->queue,
                                         [CREDENTIAL_QOS] = spec->qos};
    struct credential_names names = {0};
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        arena_append(arena, &names, items, ((struct credential_name){kind, own[kind]}));
    return names;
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
