#include "cmd/wakad/loop_lag.h"

#include <glib.h>
#include <inttypes.h>

enum {
    LOGGED_FROM_MS = 500
};

static void end_turn(uv_prepare_t *handle)
{
    struct loop_lag *loop_lag = handle->data;
    uint64_t busy_ns = uv_hrtime() - uv_metrics_idle_time(handle->loop);
    uint64_t turn_ms = loop_lag->busy_ns ? (busy_ns - loop_lag->busy_ns) / 1000000 : 0;
    loop_lag->busy_ns = busy_ns;
    loop_lag->longest_ms = MAX(loop_lag->longest_ms, turn_ms);
    if (turn_ms >= LOGGED_FROM_MS)
        g_warning("the event loop stalled for %" PRIu64 " ms", turn_ms);
}

void loop_lag_start(struct loop_lag *loop_lag, uv_loop_t *loop)
{
    uv_loop_configure(loop, UV_METRICS_IDLE_TIME);
    uv_prepare_init(loop, &loop_lag->before_poll);
    loop_lag->before_poll.data = loop_lag;
    uv_prepare_start(&loop_lag->before_poll, end_turn);
}

void loop_lag_close(struct loop_lag *loop_lag)
{
    uv_close((uv_handle_t *)&loop_lag->before_poll, NULL);
}
