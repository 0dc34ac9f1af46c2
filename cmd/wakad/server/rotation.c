#include "cmd/wakad/server/rotation.h"

#include "proto/trust/roots.h"

enum {
    HOLDERS_NAMED_MAX = 5
};

/* To be freed; NULL if the peer has done what this replica has. */
static char *lag_of(const struct link *link, uint64_t newest, bool has_switched)
{
    const struct identity *peer = link_peer(link);
    if (link_token(link) && has_switched && peer->authority != newest)
        return g_strdup_printf("a token of %s is from the old authority", link_token(link)->user);
    if (peer->role != ROLE_NODE && peer->role != ROLE_LOGIN)
        return NULL;
    g_autofree char *holder = identity_text(peer);
    if (link_newest_authority(link) != newest)
        return g_strdup_printf("%s does not trust the new authority", holder);
    return has_switched && peer->authority != newest
               ? g_strdup_printf("the certificate of %s is from the old authority", holder)
               : NULL;
}

void rotation_add_warnings(const struct credentials *credentials, const GList *links,
                           struct arena *arena, Waka__Replica *self)
{
    const struct roots *roots = credentials_roots(credentials);
    if (roots->certificates->len == 1)
        return;
    uint64_t newest = root_id(roots_newest(roots));
    bool has_switched = credentials_identity(credentials)->authority == newest;
    g_autofree char *own = identity_text(credentials_identity(credentials));
    arena_append(
        arena, self, warnings,
        arena_printf(arena,
                     "%s trusts two authorities, and its certificate is from the %s authority", own,
                     has_switched ? "new" : "old"));
    unsigned count = 0;
    for (const GList *each = links; each; each = each->next) {
        g_autofree char *lag = lag_of(each->data, newest, has_switched);
        if (lag && ++count <= HOLDERS_NAMED_MAX)
            arena_append(arena, self, warnings, arena_printf(arena, "%s", lag));
    }
    if (count > HOLDERS_NAMED_MAX)
        arena_append(arena, self, warnings,
                     arena_printf(arena, "%u more at %s are behind in the rotation",
                                  count - HOLDERS_NAMED_MAX, own));
}
