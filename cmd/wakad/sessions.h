/* The connections that others make to this replica: users on its Unix socket, and programs,
 * agents and peers on its TLS port. A fault in one ends that one alone. */
#pragma once

#include "cmd/lib/daemon/settings.h"
#include "cmd/wakad/agents.h"

struct session_hooks {
    void (*request)(void *data, struct pending_request *pending);
    /* Takes a socket that carries Raft messages from that replica, which listens at `address`. */
    void (*raft_stream)(void *data, uint64_t replica_id, const char *address, int descriptor);
    /* Whether a link's token still counts. */
    bool (*trusts)(void *data, const struct link *link, GError **error);
    /* As link_caller(), for a user on a node that does not vouch. */
    const Waka__Caller *(*job_owner)(void *data, const char *node_name, const Waka__Caller *claim,
                                     GError **error);
    void *data;
};

struct sessions;

struct sessions *sessions_listen(uv_loop_t *loop, const struct replica_settings *settings,
                                 const struct credentials *credentials, struct agents *agents,
                                 struct session_hooks hooks, GError **error);

/* Tells those who asked, now or later, if these differ from the last. */
void sessions_announce(struct sessions *sessions, const Waka__Addresses *addresses);

/* Tells those who asked, from the next sessions_flush() on. Agents get the second list, and others
 * the first. */
void sessions_announce_revocations(struct sessions *sessions, const Waka__Revocations *replicas,
                                   const Waka__Revocations *all);

/* Sends some of the lists that are owed. False if it is to be called again, in the next turn. */
bool sessions_flush(struct sessions *sessions);

/* Ends the connections that `trusts` no longer accepts. */
void sessions_review(struct sessions *sessions);

/* Every open link, in a list to be freed. */
GList *sessions_links(const struct sessions *sessions);

/* Stops listening, and ends each connection once it has sent the answers that it has. */
void sessions_close(struct sessions *sessions);

/* Call when the loop has ended. */
void sessions_free(struct sessions *sessions);
