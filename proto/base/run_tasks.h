/* How many tasks a run has on each of its nodes. Its processors there are in its shares. */
#pragma once

#include <stdint.h>

#include "job.pb-c.h"

/* A count for each of the shares, to be freed. That of the share GLOBAL is 0. */
uint32_t *run_tasks_on_nodes(const Waka__JobSpec *spec, Waka__Share *const *shares, size_t count);
