/* The agent's Unix socket, where the kernel says who each user is. */
#pragma once

#include "cmd/waka-agent/core/agent.h"
#include "proto/link.h"

struct users;

/* Hands requests to `agent`, and calls `told` after each. `credentials` must outlive this. */
struct users *users_listen(uv_loop_t *loop, const char *path, const struct credentials *credentials,
                           struct agent *agent, void (*told)(void *data), void *data,
                           GError **error);

/* Ends every connection. Free it once the loop has run out. Both accept NULL. */
void users_close(struct users *users);
void users_free(struct users *users);

/* For `agent_io.answer`. */
void users_answer(void *slip, const Waka__Reply *reply);
