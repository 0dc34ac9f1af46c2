#include "cmd/wakad/cluster/rotation.h"

#include "proto/auth/roots.h"
#include "sched/model/members.h"
#include "sched/rules/cluster/rotation.h"

enum {
    TOKENS_NAMED_MAX = 5
};

/* One replica */

static Waka__Authorities *authorities(struct arena *arena, uint64_t newest_trusted, uint64_t issuer)
{
    Waka__Authorities *made = arena_message(arena, waka__authorities);
    made->newest_trusted = newest_trusted;
    made->issuer = issuer;
    return made;
}

static void add_hosts(const GList *links, struct arena *arena, Waka__Replica *self)
{
    for (; links; links = links->next) {
        const struct identity *peer = link_peer(links->data);
        if (peer->role != ROLE_NODE && peer->role != ROLE_LOGIN)
            continue;
        Waka__Replica__Host *host = arena_add(arena, self, hosts);
        host->name = arena_printf(arena, "%s", peer->name);
        host->is_node = peer->role == ROLE_NODE;
        host->authorities = authorities(arena, link_newest_authority(links->data), peer->authority);
    }
}

static void warn_of_old_tokens(const GList *links, struct arena *arena, Waka__Replica *self)
{
    unsigned count = 0;
    for (; links; links = links->next) {
        const Waka__Token *token = link_token(links->data);
        if (token && link_peer(links->data)->authority != self->authorities->newest_trusted &&
            *token->user && ++count <= TOKENS_NAMED_MAX)
            add_warning(arena, self, "a token of %s is from the old authority", token->user);
    }
    if (count > TOKENS_NAMED_MAX)
        add_warning(arena, self, "%u more tokens are from the old authority",
                    count - TOKENS_NAMED_MAX);
}

static bool has_switched(const Waka__Replica *replica)
{
    return replica->authorities->issuer == replica->authorities->newest_trusted;
}

void rotation_describe(const struct credentials *credentials, const GList *links,
                       struct arena *arena, Waka__Replica *self)
{
    const struct roots *roots = credentials_roots(credentials);
    const struct identity *own = credentials_identity(credentials);
    self->authorities = authorities(arena, root_id(roots_newest(roots)), own->authority);
    self->is_rotating = roots->certificates->len > 1;
    if (!self->is_rotating)
        return;
    g_autofree char *holder = identity_text(own);
    add_warning(arena, self,
                "%s trusts two authorities, and its certificate is from the %s authority", holder,
                has_switched(self) ? "new" : "old");
    add_hosts(links, arena, self);
    if (has_switched(self))
        warn_of_old_tokens(links, arena, self);
}

/* All of them */

/* Finds none unless every replica that answered has listed its hosts. */
static void find_absent_nodes(const struct model *model, struct arena *arena,
                              Waka__ClusterStatus *status)
{
    g_autoptr(GHashTable) connected = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < status->n_replicas; i++) {
        const Waka__Replica *replica = status->replicas[i];
        if (replica_is_up(replica) && !replica->is_rotating)
            return;
        for (size_t j = 0; j < replica->n_hosts; j++)
            g_hash_table_add(connected, replica->hosts[j]->name);
    }
    for (unsigned i = 0; i < model->nodes->len; i++) {
        char *name = model_node_at(model, i)->record->name;
        if (!g_hash_table_contains(connected, name))
            arena_append(arena, status, absent_nodes, name);
    }
}

void rotation_check_cluster(const struct model *model, struct arena *arena,
                            Waka__ClusterStatus *status, Waka__Replica *self)
{
    struct rotation_goal goal = {0};
    for (size_t i = 0; i < status->n_replicas; i++) {
        const Waka__Replica *replica = status->replicas[i];
        if (replica->is_rotating && replica->authorities) {
            goal.authority = replica->authorities->newest_trusted;
            goal.certificates |= has_switched(replica);
        }
    }
    if (!goal.authority)
        return;
    find_absent_nodes(model, arena, status);
    g_autoptr(GPtrArray) lags = rotation_lags(status, goal);
    for (unsigned i = 0; i < lags->len; i++)
        add_warning(arena, self, "%s", (const char *)lags->pdata[i]);
}
