/* A request on its way to an answer. Whoever holds a ticket must pass it on or answer it, once. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "waka.pb-c.h"

struct ticket {
    const Waka__Request *request;
    const Waka__Caller *caller;
    uint64_t forwarder_id; /* The replica that it came from, if any: it goes no further. */
    int64_t deadline_ms;   /* For finding a leader. */

    /* A reply that waits for its entry to commit, and that entry's index once it has. */
    const Waka__Reply *reply;
    uint64_t index;

    void (*deliver)(void *origin, const Waka__Reply *reply);
    bool (*is_abandoned)(void *origin); /* Whether nobody waits for it any more. May be NULL. */
    void *origin;
    const Waka__Frame *frame;
};

/* Takes references to `frame`, which holds a request, and to `caller`. */
struct ticket *ticket_new(const Waka__Frame *frame, const Waka__Caller *caller,
                          void (*deliver)(void *origin, const Waka__Reply *reply), void *origin);

/* For a request that the replica makes itself, which is copied. */
struct ticket *ticket_of_request(Waka__Request *request, const Waka__Caller *caller,
                                 void (*deliver)(void *origin, const Waka__Reply *reply),
                                 void *origin);

/* Both free the ticket. The reply goes out with the request's tag, and with the ticket's index if
 * that is set. */
void ticket_answer(struct ticket *ticket, const Waka__Reply *reply);
void ticket_refuse(struct ticket *ticket, Waka__Status status, const char *message);

/* Refuses, and removes, every ticket in the queue. */
void tickets_refuse(GQueue *tickets, Waka__Status status, const char *message);
