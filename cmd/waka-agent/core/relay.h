/* Users' requests on their way through the agent, each under a tag of the agent's own. */
#pragma once

#include "cmd/waka-agent/core/io.h"

/* Lower tags are left to the agent's own requests. */
enum {
    RELAY_FIRST_TAG = 16
};

struct relay;

struct relay *relay_new(const struct agent_io *io);
void relay_free(struct relay *relay);

/* Sends the request as `caller`'s, whoever it claims to be from. */
void relay_forward(struct relay *relay, void *client, const Waka__Caller *caller,
                   const Waka__Request *request);

/* Answers a request that was not sent. */
void relay_refuse(const struct relay *relay, void *client, uint64_t tag, Waka__Status status,
                  const char *message);

/* Passes a replica's reply on, if its client is still there. */
void relay_answer(struct relay *relay, const Waka__Reply *reply);

/* The connection is gone: tells each client that its request may or may not have taken effect. */
void relay_interrupt(struct relay *relay);

void relay_drop_client(struct relay *relay, const void *client);
bool relay_is_waiting(const struct relay *relay);
