/* Asks this node's witnesses whether they see a leader, each over a short connection to its port.
 * stream_listener.c is the other end. */
#pragma once

#include "proto/link/link.h"

struct witnesses;

typedef void witness_callback(void *data, const char *name, const Waka__WitnessQuery *answer);

struct witnesses *witnesses_new(uv_loop_t *loop, const struct credentials *credentials,
                                witness_callback *answered, void *data);

/* A witness that has yet to answer is not asked again, for five seconds. */
void witnesses_ask(struct witnesses *witnesses, const char *name, const char *address,
                   const Waka__WitnessQuery *query);

/* Free it once the loop has run after the close. Both accept NULL. */
void witnesses_close(struct witnesses *witnesses);
void witnesses_free(struct witnesses *witnesses);
