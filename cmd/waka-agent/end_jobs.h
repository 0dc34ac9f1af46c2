/* Ending a node's jobs while its agent is not running, as before a shutdown. */
#pragma once

#include "proto/error.h"

/* Returns once all of their processes are gone. The next agent reports the runs as lost, so those
 * that are rerunnable are queued again. Fails if an agent has the spool. */
bool end_jobs(const char *directory, GError **error);
