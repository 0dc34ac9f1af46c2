/* Host lists: pieces joined by commas, in any letter case.
 *
 * A plain name is exactly that node, `n[1-4,08-12]` is a numeric range of whole names, `ALL` is
 * every node, and anything else is an unanchored regular expression. A piece matches a node by its
 * full name or by the part before the first dot. A parsed list never changes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define HOSTLIST_NAMES_MAX 100000
#define HOSTLIST_PATTERNS_MAX 64
#define HOSTLIST_PIECE_LENGTH_MAX 1024

typedef struct hostlist Hostlist;

/* NULL, with an error that names the piece, for a bad list or one past a limit. */
struct hostlist *hostlist_parse(const char *text, GError **error);
void hostlist_free(struct hostlist *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hostlist, hostlist_free)

/* As it was given. */
const char *hostlist_text(const struct hostlist *list);
bool hostlist_matches(const struct hostlist *list, const char *host);
bool hostlist_is_all(const struct hostlist *list);

/* All the names that it spells, to free with g_strfreev(). NULL if there are more than `most`, or
 * if it has a pattern or `ALL`. */
char **hostlist_names(const struct hostlist *list, unsigned most);

/* Whether Maui, to which every piece is a regular expression, would have selected the host. */
bool hostlist_matched_in_maui(const struct hostlist *list, const char *host);

/* The pieces as they were given, to free with g_strfreev(). */
char **hostlist_split(const char *text);

/* Whether a piece is a name or a range, and so can be expanded. */
bool hostlist_is_literal(const char *piece);

/* The names that a list of names and ranges spells, in order, to free with g_strfreev(). */
char **hostlist_expand(const char *text, GError **error);

/* For display: `n[1-4,7],login1`, in the order given. Expanding it gives the names back. */
char *hostlist_compress(const char *const *names, size_t count);

/* Whether `name` is the host's full or short name. */
bool host_has_name(const char *host, const char *name);
