/* What a daemon tells systemd. Outside a unit it does nothing. */
#pragma once

#include <uv.h>

/* The exit status after which the units do not restart a daemon, since that would not help. */
#define EXIT_REFUSED 3

/* Says that the daemon is ready, and from then on that its loop still turns. Call it once. */
void service_report_ready(uv_loop_t *loop);
