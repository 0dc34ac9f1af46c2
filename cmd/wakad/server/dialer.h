/* Makes the authenticated connections that replication asks for. */
#pragma once

#include "proto/link.h"
#include "raft/replication.h"

struct dialer;

struct dialer *dialer_new(uv_loop_t *loop, const struct credentials *credentials);
void dialer_connect(struct dialer *dialer, struct replication_dial *dial, uint64_t replica_id,
                    const char *address, const char *own_address);

/* Ends every connection. Free the dialer when the loop has ended. */
void dialer_close(struct dialer *dialer);
void dialer_free(struct dialer *dialer);
