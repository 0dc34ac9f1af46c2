/* What no wrong clock may do. */
#pragma once

#include "cmd/lib/state/state.h"

/* One clock cannot carry the cluster into the future. */
void times_check_entry(const Waka__Entry *entry);

/* No seed lasts long enough for any history to expire. */
void times_check_history(struct store *store);
