#include "cmd/wakad/server/stalls.h"

#include <glib.h>
#include <inttypes.h>

enum {
    LOGGED_FROM_MS = 500
};

static void end_turn(uv_prepare_t *handle)
{
    struct stalls *stalls = handle->data;
    uint64_t busy_ns = uv_hrtime() - uv_metrics_idle_time(handle->loop);
    uint64_t turn_ms = stalls->busy_ns ? (busy_ns - stalls->busy_ns) / 1000000 : 0;
    stalls->busy_ns = busy_ns;
    stalls->longest_ms = MAX(stalls->longest_ms, turn_ms);
    if (turn_ms >= LOGGED_FROM_MS)
        g_warning("the event loop stalled for %" PRIu64 " ms", turn_ms);
}

void stalls_start(struct stalls *stalls, uv_loop_t *loop)
{
    uv_loop_configure(loop, UV_METRICS_IDLE_TIME);
    uv_prepare_init(loop, &stalls->before_poll);
    stalls->before_poll.data = stalls;
    uv_prepare_start(&stalls->before_poll, end_turn);
}

void stalls_close(struct stalls *stalls)
{
    uv_close((uv_handle_t *)&stalls->before_poll, NULL);
}
