/* Dropping history that is older than the configuration says to keep.
 *
 * Deleting cannot be undone, so age is not read from any wall clock. It has a clock of its own,
 * which follows the cluster's time but runs at most twice as fast as the steady clock, and which is
 * stored. If every host is two years ahead for a minute, that costs one minute of history; and
 * after a week's downtime, history is kept up to a week longer. */
#pragma once

#include "sched/config/config.h"
#include "store/store.h"

struct retention;

struct retention *retention_new(struct store *store); /* To g_free(). */

/* For each entry that takes effect. */
void retention_see_entry(struct retention *retention, int64_t entry_s);

/* Moves its clock towards the cluster's time. */
void retention_advance(struct retention *retention, int64_t cluster_ms);

/* Drops a bounded amount. `directory` has the accounting log. */
void retention_trim(struct retention *retention, const struct retention_settings *keep,
                    const char *directory);
