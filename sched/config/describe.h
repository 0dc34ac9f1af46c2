/* Prints the tables of parameters, for showconfig and the reference page. The results are text
 * to free. */
#pragma once

#include "sched/config/config.h"

/* The settings that have an effect, one to a line as a file would give them, with repeats settled.
 * `with_defaults` adds the flat keys that the site left alone. */
char *config_describe(const struct config *config, bool with_defaults);

/* An index of one kind of credential, for the next function. Unref it. */
GHashTable *config_settings_by_name(const struct config *config, enum credential_kind kind);

/* Of struct setting (sched/config/diagnostics.h): the attributes that the site gave a credential,
 * and then those that it has from [DEFAULT]. Unref it. */
GPtrArray *config_settings_of(const struct config *config, GHashTable *by_name, const char *name);

/* The reference of every key and attribute, in Markdown. */
char *config_reference(void);
