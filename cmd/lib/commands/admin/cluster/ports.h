/* What `waka local` holds while it runs: free ports, and other descriptors. */
#pragma once

#include "proto/arena.h"
#include "proto/error.h"

/* A `127.0.0.1:PORT` that a replica can listen on, and that nobody else is given until the arena is
 * freed. It lies below the ports that the kernel lends to outgoing connections, so it is unlikely
 * to be taken while its replica is down. */
char *port_reserve(struct arena *arena, GError **error);

/* Has the arena close `fd`. */
void descriptor_keep(struct arena *arena, int fd);
