#include "cmd/wakad/server/gate.h"

#include "cmd/wakad/server/replica.h"
#include "cmd/wakad/server/rotation.h"
#include "sched/trust/revocations.h"

/* A site's certificates tend to end together. */
enum {
    AGENTS_NAMED_MAX = 5
};

static bool is_agent(const struct identity *peer)
{
    return peer->role == ROLE_NODE || peer->role == ROLE_LOGIN;
}

bool gate_check(void *replica, const struct link *link, GError **error)
{
    const struct model *model = ((struct replica *)replica)->ledger->model;
    return !link_token(link) || revocations_check_token(model, link_token(link), error);
}

void gate_add_warnings(const struct replica *replica, struct arena *arena, Waka__Replica *self)
{
    int64_t now_s = cluster_clock_now_s(&replica->clock);
    char *own = expiry_warning(credentials_identity(replica->credentials), now_s);
    if (own)
        arena_append(arena, self, warnings, arena_keep(arena, own, g_free));

    unsigned count = 0;
    g_autoptr(GList) links = sessions_links(replica->sessions);
    for (GList *each = links; each; each = each->next) {
        const struct identity *peer = link_peer(each->data);
        g_autofree char *warning = is_agent(peer) ? expiry_warning(peer, now_s) : NULL;
        if (warning && ++count <= AGENTS_NAMED_MAX)
            arena_append(arena, self, warnings, arena_printf(arena, "%s", warning));
    }
    if (count > AGENTS_NAMED_MAX)
        arena_append(arena, self, warnings,
                     arena_printf(arena, "%u more agents' certificates are near their ends",
                                  count - AGENTS_NAMED_MAX));
    rotation_add_warnings(replica->credentials, links, arena, self);
}

int64_t gate_agents_expire_s(const struct replica *replica)
{
    int64_t first_s = 0;
    g_autoptr(GList) links = sessions_links(replica->sessions);
    for (GList *each = links; each; each = each->next) {
        const struct identity *peer = link_peer(each->data);
        if (is_agent(peer) && (!first_s || peer->expires_s < first_s))
            first_s = peer->expires_s;
    }
    return first_s;
}
