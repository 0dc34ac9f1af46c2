/* A backup on disk: the line `waka-backup FORMAT SECONDS`, what the replica sent (see
 * cmd/lib/history/export.h), and the SHA-256 of both in 32 bytes. */
#pragma once

#include "proto/arena.h"
#include "proto/error.h"

/* Writes beside `path`, readable by its owner alone. `path` changes only when all is on disk.
 * Fails if it holds anything but a backup. What is unfinished goes with the arena. */
struct backup_writer *backup_writer_new(struct arena *arena, const char *path, int64_t taken_s,
                                        bool with_history, GError **error);
bool backup_writer_add(struct backup_writer *writer, const void *data, size_t size, GError **error);
bool backup_writer_finish(struct backup_writer *writer, GError **error);

/* What the replica sent, mapped, once the whole file has been checked. Errors name the file. */
GBytes *backup_file_read(const char *path, int64_t *taken_s, GError **error);
