/* One name with numeric ranges in it, such as `r[1-2]n[01-16,20]`. For hostlist.c. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether the piece is a name with no brackets, or with up to four that hold numbers and spans.
 * `n[123]` is not: nobody brackets one number, and to Maui it meant n1, n2 or n3. */
bool hostrange_is_valid(const char *piece);

/* The rest take only a valid piece. Counting fails for a span that runs backwards, and stops at
 * UINT32_MAX. */
bool hostrange_count(const char *piece, uint64_t *count, GError **error);
bool hostrange_matches(const char *piece, const char *name);
void hostrange_expand(const char *piece, GStrvBuilder *names);

/* The same piece read as an unanchored regular expression. `name` is in lower case. */
bool hostrange_matched_in_maui(const char *piece, const char *name);
