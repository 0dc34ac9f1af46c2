/* GLib's threads and queues, as coroutines that run when the seed says. These definitions take the
 * place of the library's, so the scheduling thread is the product's own. */
#pragma once

#include "tests/simulation/world/world.h"

/* How long one of the host's threads takes to hear from another, this time. */
int64_t thread_delay_ms(const struct host *host);
