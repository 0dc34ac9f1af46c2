/* What the users and the administrator ask for. */
#pragma once

#include "tests/simulation/drivers/site.h"

/* Configures the cluster, then makes requests at random until `until_ms`. */
void workload_start(const struct simulated_site *site, int64_t until_ms);

/* One user sends many requests of one kind, all at once. Its jobs are held. */
void workload_flood(void);

/* Another user submits a job that any idle site can run. Returns its name, until the next call. */
const char *workload_submit_small(void);

/* For the trace. */
void workload_ask_why_all(void);

/* Asks for every hold, suspension and closed node to be undone, and for a flood's jobs to go. */
void workload_release_all(void);
