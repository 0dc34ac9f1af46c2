/* The accounting log's files, one a day, copied from the store in order and never across a gap.
 *
 * The store remembers how long each file is. Lines that are written again after a crash therefore
 * land on themselves, and a reader of the file sees each once. */
#pragma once

#include "store/store.h"

/* Writes and syncs some of what is due. After a failure, it may be called again. */
bool accounting_files_write(struct store *store, const char *directory, GError **error);

/* Removes the oldest file, if its last line is from before `time_s`. */
void accounting_files_trim(struct store *store, const char *directory, int64_t time_s);
