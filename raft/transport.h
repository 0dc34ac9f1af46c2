/* libraft's transport, over descriptors that the server has already authenticated. */
#pragma once

#include <raft/uv.h>

#include "raft/replication.h"

struct transport_hooks {
    void *data;
    /* As in struct replication_options. */
    void (*connect)(void *data, struct replication_dial *dial, uint64_t id, const char *address);
    /* The connection on which a member sends has ended. */
    void (*lost)(void *data, uint64_t id);
    /* Asks for a transport_step before the loop next sleeps. */
    void (*wake)(void *data);
};

struct transport *transport_new(uv_loop_t *loop, const struct transport_hooks *hooks);

/* After libraft has closed. Dials that are still unanswered stay valid. */
void transport_free(struct transport *transport);

/* For raft_uv_init. */
struct raft_uv_transport *transport_interface(struct transport *transport);

/* Passes on new dials and their answers, from outside libraft's callbacks. */
void transport_step(struct transport *transport);

/* Takes `fd`. libraft sends its replies to `address`. */
void transport_accept(struct transport *transport, uint64_t id, const char *address, int fd);
