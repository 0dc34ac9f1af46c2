/* What the users and the administrator ask for. */
#pragma once

#include "tests/simulation/drivers/site.h"

/* Configures the cluster, then makes requests at random until `until_ms`. */
void workload_start(const struct simulated_site *site, int64_t until_ms);

/* For the trace. */
void workload_ask_why_all(void);

/* Asks for every hold, suspension and closed node to be undone. */
void workload_release_all(void);
