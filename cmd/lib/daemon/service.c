#include "cmd/lib/daemon/service.h"

#include <stdbool.h>
#include <systemd/sd-daemon.h>

enum {
    REPORTS_PER_TIMEOUT = 10
};

static void report_alive(uv_timer_t *timer)
{
    sd_notify(false, "WATCHDOG=1");
}

void service_report_ready(uv_loop_t *loop)
{
    static uv_timer_t timer;
    sd_notify(false, "READY=1");
    uint64_t timeout_us;
    if (sd_watchdog_enabled(true, &timeout_us) <= 0)
        return;
    uv_timer_init(loop, &timer);
    uv_timer_start(&timer, report_alive, 0, timeout_us / 1000 / REPORTS_PER_TIMEOUT);
    uv_unref((uv_handle_t *)&timer);
}
