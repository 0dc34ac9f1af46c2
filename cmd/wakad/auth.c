#include "cmd/wakad/auth.h"

#include <inttypes.h>

#include "cmd/wakad/replica.h"
#include "cmd/wakad/sessions.h"
#include "proto/auth/roots.h"
#include "proto/base/idioms.h"
#include "sched/model/members.h"
#include "sched/rules/cluster/revocations.h"
#include "sched/rules/cluster/rotation.h"

/* A site's certificates tend to end together. */
enum {
    AGENTS_NAMED_MAX = 5,
    TOKENS_NAMED_MAX = 5
};

static bool is_agent(const struct identity *peer)
{
    return peer->role == ROLE_NODE || peer->role == ROLE_LOGIN;
}

bool auth_check(void *replica, const struct link *link, GError **error)
{
    const struct model *model = ((struct replica *)replica)->state->model;
    return !link_token(link) || revocations_check_token(model, link_token(link), error);
}

/* Of the user's jobs on the node, the one that was submitted last; or NULL. */
static const Waka__JobSpec *latest_job_of(const struct node *node, const char *user)
{
    const Waka__JobSpec *latest = NULL;
    for (unsigned i = 0; node && i < node->tenants->len; i++) {
        const Waka__JobSpec *spec = g_array_index(node->tenants, struct node_job, i).job->spec;
        if (g_str_equal(spec->user, user) && (!latest || spec->submitted_s > latest->submitted_s))
            latest = spec;
    }
    return latest;
}

/* The node has heard of the job from a replica, most likely this one, so no leader is asked. */
const Waka__Caller *auth_job_owner(void *replica, const char *node_name, const Waka__Caller *claim,
                                   GError **error)
{
    const struct model *model = ((struct replica *)replica)->state->model;
    const Waka__JobSpec *spec = latest_job_of(model_node(model, node_name), claim->user);
    if (!spec)
        return fail_null(error, DENIED,
                         "you have no job on %s, and its certificate does not let it vouch for "
                         "other users",
                         node_name);
    g_autoptr(Arena) arena = arena_new();
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = ORIGIN(AGENT_HOST);
    caller.host = (char *)node_name;
    caller.user = spec->user;
    caller.group = spec->group;
    arena_append(arena, &caller, groups, spec->group);
    for (size_t i = 0; i < spec->n_other_groups; i++) {
        arena_append(arena, &caller, groups, spec->other_groups[i]);
        if (g_str_equal(claim->group, spec->other_groups[i]))
            caller.group = claim->group;
    }
    return message_copy(&caller);
}

/* What one replica says of its certificate and authorities */

#define add_warning(arena, replica, ...)                                                           \
    arena_append(arena, replica, warnings, arena_printf(arena, __VA_ARGS__))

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
        if (!is_agent(peer))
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

/* Adds the replica's authorities and, while it trusts two, those of the hosts that are connected to
 * it. `links` are its accepted ones. */
static void rotation_describe(const struct credentials *credentials, const GList *links,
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

/* Once the replicas have described themselves: if any trusts two authorities, fills in the absent
 * nodes, and adds a warning to `self` for whoever is behind. */
static void rotation_check_cluster(const struct model *model, struct arena *arena,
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

void auth_describe(const struct replica *replica, struct arena *arena, Waka__Replica *self)
{
    self->certificate_codes = (char *)credentials_identity(replica->credentials)->codes;
    const char *fault = credentials_files_fault(replica->credentials);
    if (fault)
        add_warning(arena, self,
                    "replica %" PRIu64 " runs on its old files, and could not start again: %s",
                    replica->id, fault);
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
            add_warning(arena, self, "%s", warning);
    }
    if (count > AGENTS_NAMED_MAX)
        add_warning(arena, self, "%u more agents' certificates are near their ends",
                    count - AGENTS_NAMED_MAX);
    rotation_describe(replica->credentials, links, arena, self);
}

/* A replica may be cut off before it has heard of its own revocation, so each one's word counts. */
static bool is_revoked(const struct model *model, const Waka__ClusterStatus *status,
                       const Waka__Replica *subject)
{
    bool revoked = revocations_cover_replica(revocations_codes_of(model, subject->id), subject);
    for (size_t i = 0; i < status->n_replicas; i++) {
        const Waka__Replica *other = status->replicas[i];
        for (size_t j = 0; j < other->n_members; j++)
            revoked |= other->members[j]->id == subject->id &&
                       revocations_cover_replica(other->members[j]->revocation_codes, subject);
    }
    return revoked;
}

/* One that does not answer has shown no certificate, so it may have been renewed since. */
static void mark_revoked(struct arena *arena, Waka__Replica *subject)
{
    const char *rest = replica_is_up(subject)
                           ? "; `waka renew` makes a new certificate"
                           : ", and is out unless `waka renew` has made it a new certificate since";
    add_warning(arena, subject, "replica %" PRIu64 " has been revoked%s", subject->id, rest);
    subject->role = "unreachable";
}

/* So that it can be added to: a list in an unpacked message has no room to grow. */
static void copy_warnings(struct arena *arena, Waka__Replica *replica)
{
    Waka__Replica given = *replica;
    replica->n_warnings = 0;
    replica->warnings = NULL;
    for (size_t i = 0; i < given.n_warnings; i++)
        arena_append(arena, replica, warnings, given.warnings[i]);
}

void auth_check_cluster(const struct replica *replica, struct arena *arena,
                        Waka__ClusterStatus *status)
{
    const struct model *model = replica->state->model;
    for (size_t i = 0; i < status->n_replicas; i++) {
        copy_warnings(arena, status->replicas[i]);
        if (is_revoked(model, status, status->replicas[i]))
            mark_revoked(arena, status->replicas[i]);
    }
    rotation_check_cluster(model, arena, status, (Waka__Replica *)replica_of(status, replica->id));
}

int64_t auth_agents_expire_s(const struct replica *replica)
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
