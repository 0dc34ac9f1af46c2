/* The network, and proto/link/link.h on top of it. As over TCP, frames keep their order, wait out a
 * short partition, and are lost only with their connection. */
#pragma once

#include "proto/link/link.h"
#include "tests/simulation/world/world.h"

/* Each frame breaks its connection, instead of arriving, once in so many times; 0 for never. */
extern unsigned network_breaks_one_in;

bool network_is_cut(const struct host *from, const struct host *to);

/* How long a message takes this time, drawn from `stream`. */
int64_t network_delay_ms(uint64_t *stream, const struct host *from, const struct host *to);

/* A replica's address is its host's name. NULL if there is no such host. */
struct host *network_find(const char *address);

struct link *network_connect(struct host *from, struct host *to, const struct link_handler *handler,
                             void *data);

/* Closes every link of the host's. */
void network_hang_up(const struct host *host);
bool network_has_links(const struct host *host);
