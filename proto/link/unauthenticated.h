/* Accepted links whose peers have not been recognised, or have been turned away. Nobody can be held
 * to account for them, so when there are too many, the oldest makes room. */
#pragma once

#include "proto/link/link.h"

/* Takes a connection that has just been accepted, and returns the descriptor that it is to have.
 * If no room can be made for it, closes it and returns -1 with errno set. */
int unauthenticated_admit(int fd);

/* It leaves when it is recognised, or closes. */
void unauthenticated_add(struct link *link);
