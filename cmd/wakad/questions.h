/* Lets each user have one question under way at a time. The others wait here, and are dropped if
 * their asker leaves. So a question waits for at most one of each other user's, and a follower's
 * connection to the leader is never filled with them. */
#pragma once

#include <uv.h>

#include "cmd/lib/state/pending_request.h"

struct questions;

/* `pass_on` gets each pending request when its turn comes. */
struct questions *questions_new(uv_loop_t *loop,
                                void (*pass_on)(void *data, struct pending_request *pending),
                                void *data);

/* Refuses those that wait. It is freed when the last one under way has been answered. */
void questions_close(struct questions *questions);

void questions_take(struct questions *questions, struct pending_request *pending);
