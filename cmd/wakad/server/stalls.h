/* Measures how long the event loop goes without looking at its sockets. A stall near the election
 * timeout costs a leader its place, so each long one is logged. */
#pragma once

#include <uv.h>

struct stalls {
    uv_prepare_t before_poll;
    uint64_t busy_ns; /* In all, when the last turn ended. */
    uint64_t longest_ms;
};

void stalls_start(struct stalls *stalls, uv_loop_t *loop);
void stalls_close(struct stalls *stalls);
