/* What a replica tells a monitoring system: /metrics, /healthz and /readyz. */
#pragma once

#include "entry.pb-c.h"

struct replica;
struct monitor;

/* An address that cannot be had is only logged: the scheduler matters more than its metrics. */
struct monitor *monitor_start(struct replica *replica);
void monitor_count(struct monitor *monitor, const Waka__Event *event);

/* Stops answering. Free the monitor when the loop has ended. */
void monitor_close(struct monitor *monitor);
void monitor_free(struct monitor *monitor);
