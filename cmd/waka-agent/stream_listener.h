/* The agent's TLS port. Other hosts of the cluster bring it the streams of jobs' owners, each of
 * which is handed to a supervisor. Other nodes also ask it, as their witness, whether it sees a
 * leader. */
#pragma once

#include "cmd/waka-agent/core/agent.h"
#include "cmd/waka-agent/supervisors.h"
#include "proto/link/link.h"

struct stream_listener;

/* `address` may have the port 0, for any. */
struct stream_listener *stream_listener_listen(uv_loop_t *loop, const char *address,
                                               const struct credentials *credentials,
                                               const struct spool *spool,
                                               struct supervisors *supervisors, struct agent *agent,
                                               GError **error);

/* Where other hosts find it. */
const char *stream_listener_address(const struct stream_listener *stream_listener);

/* Ends every stream. Free it once the loop has run out. Both accept NULL. */
void stream_listener_close(struct stream_listener *stream_listener);
void stream_listener_free(struct stream_listener *stream_listener);
