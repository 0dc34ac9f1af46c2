/* Pending requests that wait for the leader. Users take turns, so a request waits for at most one
 * of each other user's, however many they have sent. All agents together count as one user. */
#pragma once

#include "cmd/lib/state/pending_request.h"

struct fair_queue;

struct fair_queue *fair_queue_new(void);
void fair_queue_free(struct fair_queue *fair_queue); /* It must be empty. */

void fair_queue_add(struct fair_queue *fair_queue, struct pending_request *pending);
bool fair_queue_has_requests(const struct fair_queue *fair_queue);

/* NULL if none waits. One user's come in the order in which they were added. */
struct pending_request *fair_queue_next(struct fair_queue *fair_queue);
