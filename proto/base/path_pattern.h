/* Slurm's patterns in the names of files, such as `%x-%5j.out`. */
#pragma once

#include <glib.h>

/* What each letter stands for, or NULL for one that stays as it is. */
struct path_letters {
    const char *of[128];
};

/* To be freed. `%%` is `%`, and a width pads a number with zeros. */
char *path_pattern_expand(const char *pattern, const struct path_letters *letters);

/* The first `%` in `pattern` that is followed by one of `letters`, or else its end. */
const char *path_pattern_find(const char *pattern, const char *letters);
