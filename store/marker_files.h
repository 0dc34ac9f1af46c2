/* Small text files in a data directory, which say that a replica must not start as usual. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The state differs from the majority's. The text says how that was found. */
#define MARKER_DIVERGED "diverged"
/* The state was restored or recovered, and needs a new log. The text is its incarnation, and ends
 * in MARKER_SEED_ALONE if the replica is to be the only member. */
#define MARKER_SEED "seed"
#define MARKER_SEED_ALONE " alone"

/* Durably, and whole or not at all. */
bool marker_write(const char *directory, const char *name, const char *text, GError **error);
bool marker_remove(const char *directory, const char *name, GError **error);

/* The text, to be freed, or NULL if there is no such mark. One that cannot be read is empty. */
char *marker_read(const char *directory, const char *name);

/* Fails, with the reason and the remedy, if the directory is marked as diverged. */
bool marker_check_not_diverged(const char *directory, GError **error);

/* Makes the names in a directory durable. */
bool directory_sync(const char *path, GError **error);
