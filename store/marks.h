/* Small text files in a data directory, which say that a replica must not start as usual. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The state differs from the majority's. The text says how that was found. */
#define MARK_DIVERGED "diverged"

/* Durably, and whole or not at all. */
bool mark_write(const char *directory, const char *name, const char *text, GError **error);

/* The text, to be freed, or NULL if there is no such mark. One that cannot be read is empty. */
char *mark_read(const char *directory, const char *name);

/* Fails, with the reason and the remedy, if the directory is marked as diverged. */
bool marks_check_sound(const char *directory, GError **error);
