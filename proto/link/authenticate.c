/* Deciding who is speaking on a link, and for whom they may speak. */
#include "proto/link/internal.h"

#include <inttypes.h>

enum {
    COMPLAINT_INTERVAL_S = 60
};

static bool admit_token(struct link *link, const char *text, GError **error)
{
    if (!*text)
        return fail(error, DENIED, "a connection over TCP needs a token; `waka token` makes one");
    link->token =
        token_verify(credentials_roots(link->credentials), text, &link->peer.authority, error);
    scoped_message const Waka__Caller *caller =
        link->token ? credentials_token_caller(link->credentials, link->token, error) : NULL;
    return caller != NULL;
}

/* Such a replica tries again many times a second, and nobody hears the refusal but the log. */
static bool check_incarnation(const struct link *link, uint64_t theirs, GError **error)
{
    static int64_t complained_s;
    uint64_t ours = credentials_incarnation(link->credentials);
    if (!ours || !theirs || ours == theirs)
        return true;
    int64_t now_s = g_get_monotonic_time() / G_USEC_PER_SEC;
    if (!complained_s || now_s - complained_s >= COMPLAINT_INTERVAL_S) {
        complained_s = now_s;
        g_warning("refused replica %" PRIu64
                  " at %s, which is from %s a restore or recovery: stop %s",
                  link->peer.replica_id, link->name, theirs < ours ? "before" : "after",
                  theirs < ours ? "it" : "this one");
    }
    return fail(error, DENIED, "this replica belongs to another incarnation of the cluster");
}

/* A replica that was removed while it was away learns that only by asking. */
static bool check_certificate(struct link *link, Waka__Hello__Purpose purpose, GError **error)
{
    bool may_ask = link->peer.role == ROLE_REPLICA && purpose == HELLO(REQUESTS);
    link->revoked = !credentials_check_peer(link->credentials, &link->peer, may_ask ? NULL : error);
    return (may_ask || !link->revoked) &&
           credentials_check_expiry(link->credentials, &link->peer, error);
}

bool link_admit(struct link *link, const Waka__Frame *first, GError **error)
{
    if (first->body_case != BODY(HELLO) || link->admitted)
        return fail(error, INVALID, "a connection must begin with one Hello");
    Waka__Hello__Purpose purpose = first->hello->purpose;
    if (purpose != HELLO(REQUESTS) && purpose != HELLO(RAFT))
        return fail(error, UNSUPPORTED, "this server does not know the connection's purpose");
    if (purpose == HELLO(RAFT) && link->peer.role != ROLE_REPLICA)
        return fail(error, DENIED, "only a replica may take part in Raft");
    if (link->peer.role == ROLE_REPLICA &&
        !check_incarnation(link, first->hello->incarnation, error))
        return false;

    bool known = link->peer.role != ROLE_NONE;
    if (known && !check_certificate(link, purpose, error))
        return false;
    link->newest_authority = first->hello->newest_authority;

    /* A user on a Unix socket has had its limits since the link opened. */
    link->admitted = link->user || ((known || admit_token(link, first->hello->token, error)) &&
                                    link_join_limits(link, error));
    return link->admitted;
}

bool link_check_frame(const struct link *link, const Waka__Frame *frame, GError **error)
{
    bool asks_about_members = frame->body_case == BODY(REQUEST) &&
                              frame->request->noun_case == NOUN(CLUSTER) &&
                              frame->request->cluster->verb_case == VERB_CASE(CLUSTER, DESCRIBE);
    return !link->revoked || asks_about_members ||
           credentials_check_peer(link->credentials, &link->peer, error);
}

uint64_t link_newest_authority(const struct link *link)
{
    return link->newest_authority;
}

static bool claims_node(const Waka__Caller *claim)
{
    return !claim || claim->origin == ORIGIN(NODE);
}

/* `claim` is NULL if the request names no caller. */
static bool may_claim(const struct identity *peer, const Waka__Caller *claim, GError **error)
{
    if (peer->role == ROLE_REPLICA)
        return true;
    if (peer->role == ROLE_NONE)
        return !claim || fail(error, DENIED, "a user cannot speak for another caller");
    if (!claims_node(claim))
        return (peer->vouches && *claim->user) ||
               fail(error, DENIED, "the certificate of %s does not let it vouch for users",
                    peer->name);
    if (peer->role != ROLE_NODE)
        return fail(error, DENIED, "%s is a login host, not a node", peer->name);
    return !claim || g_str_equal(claim->host, peer->name) ||
           fail(error, DENIED, "node %s cannot speak for another node", peer->name);
}

/* Where a request comes from is taken from the certificate, whatever the host says. */
static const Waka__Caller *caller_on_host(const struct identity *peer, const Waka__Caller *claim)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.host = (char *)peer->name;
    if (peer->role == ROLE_REPLICA) {
        caller.origin = ORIGIN(REPLICA_HOST);
    } else if (claims_node(claim)) {
        caller.origin = ORIGIN(NODE);
    } else {
        caller.origin = ORIGIN(AGENT_HOST);
        caller.user = claim->user;
        caller.group = claim->group;
        caller.groups = claim->groups;
        caller.n_groups = claim->n_groups;
    }
    return message_copy(&caller);
}

const Waka__Caller *link_caller(const struct link *link, const Waka__Request *request,
                                GError **error)
{
    g_assert(link->admitted);
    if (!may_claim(&link->peer, request->caller, error))
        return NULL;
    if (link->user)
        return message_ref(link->user);
    if (link->token)
        return credentials_token_caller(link->credentials, link->token, error);
    if (link->peer.role == ROLE_REPLICA && request->caller)
        return message_copy(request->caller);
    return caller_on_host(&link->peer, request->caller);
}
