/* The first start after `waka restore` or `waka recover`, which leave a state without a log. */
#pragma once

#include "cmd/wakad/ledger.h"
#include "raft/replication.h"

/* Does nothing unless `data` has the seed mark. Any old log is set aside. A crash half way is
 * harmless, as the mark goes last. */
bool rebirth_seed_log(const char *data, struct ledger *ledger,
                      const struct replication_options *options, GError **error);
