/* libraft's disk and network, simulated. It takes the place of raft_uv and of raft/transport.c.
 *
 * libraft's own fixture can only pause a server. Here one dies with writes under way, keeps some of
 * them, and starts again from what its disk holds. */
#pragma once

#include "tests/simulation/world/world.h"

/* Call as the process dies: tears its writes, and ends its connections. */
void raft_io_die(const struct host *host);

/* Frees every host's files. */
void raft_io_end(void);
