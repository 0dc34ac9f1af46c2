/* Lets one request for each key be under way at a time. The others wait here in order, and are
 * dropped if their client leaves.
 *
 * Questions (`why`, `showq`) have the user's name as their key. So one waits for at most one of
 * each other user's, and a follower's connection to the leader is never filled with them. Changes
 * to the configuration all have the same key. */
#pragma once

#include <uv.h>

#include "cmd/lib/state/pending_request.h"

struct serial_queue;

/* `start` gets each request when the one before it has been answered. */
struct serial_queue *serial_queue_new(uv_loop_t *loop, pending_handler *start, void *data);

/* Refuses those that wait. It is freed when the last one under way has been answered. */
void serial_queue_close(struct serial_queue *queue);

void serial_queue_add(struct serial_queue *queue, const char *key, struct pending_request *pending);
