/* A queue in which users take turns, so that an item waits for at most one of each other user's,
 * however many they have added. It holds the leader's requests, where all agents together count as
 * one user, and the mail. */
#pragma once

#include "proto/arena.h"

struct fair_queue;

/* It must be empty by the time that the arena is freed. */
struct fair_queue *fair_queue_new(struct arena *arena);

void fair_queue_add(struct fair_queue *queue, const char *user, void *item);

/* How many of the user's items wait; with NULL, how many users have any. */
unsigned fair_queue_count(const struct fair_queue *queue, const char *user);

/* NULL if none waits. One user's come in the order in which they were added. */
void *fair_queue_next(struct fair_queue *queue);
