/* Makes a new Raft log that begins with a snapshot, for a cluster that was restored from a backup.
 */
#pragma once

#include "raft/machine.h"

/* Fills `directory`, which must not exist, as if `members` had compacted their log up to `index` in
 * `term`. A member that joins later is therefore sent the image. Blocks until that is on disk. */
bool bootstrap_from_image(const char *directory, const struct replication_member *members,
                          size_t member_count, uint64_t index, uint64_t term, GBytes *image,
                          GError **error);
