/* As much of libuv as a replica uses, on the simulated clock. It takes the place of the library. */
#pragma once

#include <uv.h>

#include "tests/simulation/world/world.h"

struct loop {
    uv_loop_t uv;
    struct host *host;
    GPtrArray *handles;
    unsigned work_count;
};

void loop_init(struct loop *loop, struct host *host);
void loop_clear(struct loop *loop);

/* Runs the idle, prepare and close callbacks, in libuv's order. */
void loop_turn(struct loop *loop);

bool loop_has_ended(const struct loop *loop);

static inline struct host *loop_host(const uv_loop_t *loop)
{
    return ((const struct loop *)loop)->host;
}
