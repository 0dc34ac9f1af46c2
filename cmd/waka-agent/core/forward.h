/* Users' requests on their way through the agent, each under a tag of the agent's own. */
#pragma once

#include "cmd/waka-agent/core/io.h"

/* Lower tags are left to the agent's own requests. */
enum {
    FORWARD_FIRST_TAG = 16
};

struct forward;

struct forward *forward_new(const struct agent_io *io);
void forward_free(struct forward *forward);

/* Sends the request as `caller`'s, whoever it claims to be from. */
void forward_forward(struct forward *forward, void *client, const Waka__Caller *caller,
                     const Waka__Request *request);

/* Answers a request that was not sent. */
void forward_refuse(const struct forward *forward, void *client, uint64_t tag, Waka__Status status,
                    const char *message);

/* Passes a replica's reply on, if its client is still there. */
void forward_answer(struct forward *forward, const Waka__Reply *reply);

/* The connection is gone: tells each client that its request may or may not have taken effect. */
void forward_interrupt(struct forward *forward);

void forward_drop_client(struct forward *forward, const void *client);
bool forward_is_waiting(const struct forward *forward);
