/* Indices of an array's members, as users type them: `1-9,12` or `1-99:2`. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* Fails with NULL. */
Waka__Ranges *indices_parse(struct arena *arena, const char *text, GError **error);

/* Sets the members of `array`, which keeps its throttle. */
bool indices_parse_array(struct arena *arena, const char *text, Waka__ArraySpec *array,
                         GError **error);
