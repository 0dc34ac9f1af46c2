/* The agent's TLS port, where other hosts of the cluster bring the streams of jobs' owners. Each is
 * handed to a supervisor. */
#pragma once

#include "cmd/waka-agent/supervisors.h"
#include "proto/link/link.h"

struct stream_listener;

/* `address` may have the port 0, for any. */
struct stream_listener *stream_listener_listen(uv_loop_t *loop, const char *address,
                                               const struct credentials *credentials,
                                               struct supervisors *supervisors, GError **error);

/* Where other hosts find it. */
const char *stream_listener_address(const struct stream_listener *stream_listener);

/* Ends every stream. Free it once the loop has run out. Both accept NULL. */
void stream_listener_close(struct stream_listener *stream_listener);
void stream_listener_free(struct stream_listener *stream_listener);
