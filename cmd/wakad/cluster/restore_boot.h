/* The first start after `waka restore` or `waka recover`, which leave a state without a log. */
#pragma once

#include "cmd/lib/state/state.h"
#include "raft/replication.h"

/* Does nothing unless `data` has the seed mark. Any old log is set aside. A crash half way is
 * harmless, as the mark goes last. */
bool restore_boot_seed_log(const char *data, struct replica_state *state,
                           const struct replication_options *options, GError **error);
