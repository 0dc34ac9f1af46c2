/* Finds policy that is well formed but cannot work as it was meant to, and adds warnings to the
 * lines that it concerns. */
#pragma once

#include "sched/config/diagnostics.h"

/* `nodes` holds Waka__Node records. It is NULL or empty if the cluster's nodes are not known. */
void config_lint(struct config *config, const GPtrArray *nodes);
