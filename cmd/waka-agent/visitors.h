/* The agent's TLS port, where other hosts of the cluster bring the streams of jobs' owners. Each is
 * handed to a supervisor. */
#pragma once

#include "cmd/waka-agent/supervisors.h"
#include "proto/link.h"

struct visitors;

/* `address` may have the port 0, for any. */
struct visitors *visitors_listen(uv_loop_t *loop, const char *address,
                                 const struct credentials *credentials,
                                 struct supervisors *supervisors, GError **error);

/* Where other hosts find it. */
const char *visitors_address(const struct visitors *visitors);

/* Ends every stream. Free it once the loop has run out. Both accept NULL. */
void visitors_close(struct visitors *visitors);
void visitors_free(struct visitors *visitors);
