/* What is left to do in a rotation of the authority, as far as one replica can see. */
#pragma once

#include "proto/arena.h"
#include "proto/link.h"

/* Adds nothing unless two authorities are trusted. `links` are the replica's accepted ones. */
void rotation_add_warnings(const struct credentials *credentials, const GList *links,
                           struct arena *arena, Waka__Replica *self);
