/* Measures how long the event loop goes without looking at its sockets. A stall near the election
 * timeout costs a leader its place, so each long one is logged. */
#pragma once

#include <uv.h>

struct loop_lag {
    uv_prepare_t before_poll;
    uint64_t busy_ns; /* In all, when the last turn ended. */
    uint64_t longest_ms;
};

void loop_lag_start(struct loop_lag *loop_lag, uv_loop_t *loop);
void loop_lag_close(struct loop_lag *loop_lag);
