/* Accepted links whose peers have not been recognised, or have been turned away. Nobody can be held
 * to account for them, so when there are too many, the oldest makes room. */
#pragma once

#include "proto/link/link.h"

/* The process's limit on open files. */
unsigned descriptors_max(void);

/* Takes a connection that has just been accepted, and returns the descriptor that it is to have.
 * If no room can be made for it, closes it and returns -1 with errno set. */
int unauthenticated_admit(int fd);

void unauthenticated_add(struct link *link);
void unauthenticated_remove(struct link *link); /* If it is one. */
