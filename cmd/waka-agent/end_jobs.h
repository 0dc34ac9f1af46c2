/* Ending a node's jobs while its agent is not running, as before a shutdown. */
#pragma once

#include "proto/error.h"

/* Returns once all of their processes are gone, and the cluster has heard that the runs are lost;
 * if it cannot be reached, the next agent tells it. Fails if an agent has the spool. */
bool end_jobs(const char *directory, GError **error);
