/* A unified diff between two versions of the configuration. */
#pragma once

#include "config.pb-c.h"

/* The file of `other`, which may be NULL, that has the part which file `index` has in `version`. */
const Waka__ConfigFile *config_same_file(const Waka__ConfigVersion *other,
                                         const Waka__ConfigVersion *version, size_t index);

/* A unified diff without context, as UTF-8 to free; empty if the texts are the same. The two main
 * files are compared whatever they are called. `before` may be NULL. */
char *config_diff(const Waka__ConfigVersion *before, const Waka__ConfigVersion *after);
