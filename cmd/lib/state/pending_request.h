/* A request on its way to an answer, with its caller and the callback that takes the reply.
 * Whoever holds one must pass it on or answer it, exactly once. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "waka.pb-c.h"

#include "proto/base/short_names.h"

struct pending_request {
    const Waka__Request *request;
    const Waka__Caller *caller;
    uint64_t forwarder_id; /* The replica that it came from, if any: it goes no further. */
    int64_t deadline_ms;   /* For finding a leader. */

    bool is_for_thread; /* It is answered there, once an entry shows that this replica leads. */
    struct replica *replica; /* That has received it. Set by cmd/wakad/dispatch.c. */
    void *prepared;          /* What its prepare stage made, for its rule; or NULL. */
    GDestroyNotify free_prepared;

    /* A reply that waits for its entry to commit, and that entry's index once it has. */
    const Waka__Reply *reply;
    uint64_t index;

    void (*deliver)(void *origin, const Waka__Reply *reply);
    bool (*is_abandoned)(void *origin); /* Whether nobody waits for it any more. May be NULL. */
    void *origin;
    const void *holder; /* The shared message that is, or holds, the request. */
};

typedef void pending_handler(void *data, struct pending_request *pending);

/* Takes references to `frame`, which holds a request, and to `caller`. */
struct pending_request *pending_new(const Waka__Frame *frame, const Waka__Caller *caller,
                                    void (*deliver)(void *origin, const Waka__Reply *reply),
                                    void *origin);

/* For a request that the replica makes itself, which is copied. `deliver` may be NULL. */
struct pending_request *pending_of_request(const Waka__Request *request, const Waka__Caller *caller,
                                           void (*deliver)(void *origin, const Waka__Reply *reply),
                                           void *origin);

/* For what the leader adds to a request. Copies `request`, which may point into the old one. */
void pending_replace_request(struct pending_request *pending, Waka__Request *request);

/* Both free `pending`. The reply goes out with the request's tag, and with `pending->index` if that
 * is set. */
void pending_answer(struct pending_request *pending, const Waka__Reply *reply);
void pending_refuse(struct pending_request *pending, Waka__Status status, const char *message);

/* Refuses, and removes, every pending request in the queue. */
void pending_refuse_all(GQueue *requests, Waka__Status status, const char *message);
