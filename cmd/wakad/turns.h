/* Tickets that wait for the leader. Users take turns, so a request waits for at most one of each
 * other user's, however many they have sent. All agents together count as one user. */
#pragma once

#include "cmd/wakad/ticket.h"

struct turns;

struct turns *turns_new(void);
void turns_free(struct turns *turns); /* It must be empty. */

void turns_add(struct turns *turns, struct ticket *ticket);
bool turns_are_waiting(const struct turns *turns);

/* NULL if none waits. One user's come in the order in which they were added. */
struct ticket *turns_next(struct turns *turns);
