/* The prepare stage of a change to the configuration: `config apply`, `rollback`, `changeparam` and
 * `waka account`.
 *
 * Parsing 2 MiB takes long enough to cause an election, so the leader has a thread do it before the
 * request is evaluated. Such requests go one at a time, because `changeparam` adds its line to
 * whatever is in force. */
#pragma once

#include "cmd/wakad/replica.h"

/* Takes each request as its turn comes in `replica->config_changes`. */
void config_change_start(void *replica, struct pending_request *pending);

void config_change_prepare(struct replica *replica, struct pending_request *pending);
