/* Grid Engine's ways to write a time, a size and a date. A mistake is a usage error. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* `[[[D:]H:]M:]S`, in which an empty field is 0, or INFINITY. */
bool gridengine_parse_time(const char *text, int64_t *duration_s, GError **error);

/* A number, perhaps with a fraction, and K, M, G or T for powers of 1024 or k, m, g or t for powers
 * of 1000. It is rounded up. INFINITY is 0. */
bool gridengine_parse_size(const char *text, uint64_t *size_mb, GError **error);

/* `[[CC]YY]MMDDhhmm[.SS]`. With no year it is this year's, even if that has passed. */
bool gridengine_parse_date(const char *text, struct moment moment, int64_t *time_s, GError **error);
