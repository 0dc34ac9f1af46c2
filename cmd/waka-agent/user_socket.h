/* The agent's Unix socket, where the kernel says who each user is. */
#pragma once

#include "cmd/waka-agent/core/agent.h"
#include "cmd/waka-agent/step_passages.h"
#include "proto/link/link.h"

struct user_socket;

/* Hands requests to `agent`, and calls `told` after each. `credentials` must outlive this, and so
 * must `passages`, which is NULL on a host that only submits. */
struct user_socket *user_socket_listen(uv_loop_t *loop, const char *path,
                                       const struct credentials *credentials, struct agent *agent,
                                       const struct step_passages *passages,
                                       void (*told)(void *data), void *data, GError **error);

/* Ends every connection. Free it once the loop has run out. Both accept NULL. */
void user_socket_close(struct user_socket *user_socket);
void user_socket_free(struct user_socket *user_socket);

/* For `agent_io.answer`. */
void user_socket_answer(struct user_socket *user_socket, void *reply_route,
                        const Waka__Reply *reply);
