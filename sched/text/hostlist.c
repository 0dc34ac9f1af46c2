#include "sched/text/hostlist.h"

#include "proto/error.h"
#include "sched/text/hostrange.h"

#define PATTERN_REPEATS_MAX 16

struct hostlist {
    char *text;
    bool is_all;
    GHashTable *names;   /* In lower case. */
    GPtrArray *ranges;   /* Of strings. */
    GPtrArray *patterns; /* Of GRegex. */
    uint64_t name_count;
};

char **hostlist_split(const char *text)
{
    g_autoptr(GStrvBuilder) pieces = g_strv_builder_new();
    for (const char *start = text, *end; *start; start = *end ? end + 1 : end) {
        bool is_enclosed = false;
        for (end = start; *end && (is_enclosed || *end != ','); end++)
            if (strchr("[]{}", *end))
                is_enclosed = *end == '[' || *end == '{';
        g_autofree char *piece = g_strstrip(g_strndup(start, end - start));
        if (*piece)
            g_strv_builder_add(pieces, piece);
    }
    return g_strv_builder_end(pieces);
}

bool hostlist_is_literal(const char *piece)
{
    return g_ascii_strcasecmp(piece, "ALL") != 0 && hostrange_is_valid(piece);
}

static bool check_length(const char *piece, GError **error)
{
    if (strlen(piece) > HOSTLIST_PIECE_LENGTH_MAX)
        return fail(error, INVALID, "a name or pattern is longer than the limit of %d characters",
                    HOSTLIST_PIECE_LENGTH_MAX);
    return true;
}

static bool count_names(const char *piece, uint64_t *total, GError **error)
{
    uint64_t count;
    if (!hostrange_count(piece, &count, error))
        return false;
    if ((*total += count) > HOSTLIST_NAMES_MAX)
        return fail(error, INVALID, "'%s' takes the list past the limit of %d names", piece,
                    HOSTLIST_NAMES_MAX);
    return true;
}

/* Refuses what would make matching slow even without backtracking, and what POSIX does not have. */
static bool check_pattern(const char *piece, GError **error)
{
    int repeats = 0;
    for (const char *at = piece; *at; at++) {
        if ((*at == '\\' && g_ascii_isalnum(at[1])) || (*at == '(' && strspn(at + 1, "?*")))
            return fail(error, INVALID, "'%.2s' has no meaning in a host pattern: '%s'", at, piece);
        if (*at == ')' && at[1] == '{')
            return fail(error, INVALID, "'%s' is too costly: the limit is no {n} after a group",
                        piece);
        if (strchr("*+?{", *at) && ++repeats > PATTERN_REPEATS_MAX)
            return fail(error, INVALID, "'%s' is too costly: the limit is %d repetitions", piece,
                        PATTERN_REPEATS_MAX);
    }
    return true;
}

static bool add_pattern(struct hostlist *list, const char *piece, GError **error)
{
    if (list->patterns->len == HOSTLIST_PATTERNS_MAX)
        return fail(error, INVALID, "the list is past the limit of %d patterns",
                    HOSTLIST_PATTERNS_MAX);
    if (!check_pattern(piece, error))
        return false;
    GRegexCompileFlags flags = G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_NO_AUTO_CAPTURE;
    GRegex *regex = g_str_is_ascii(piece) ? g_regex_new(piece, flags, 0, NULL) : NULL;
    if (!regex)
        return fail(error, INVALID, "'%s' is not a host name, a range or a regular expression",
                    piece);
    g_ptr_array_add(list->patterns, regex);
    return true;
}

static bool add_piece(struct hostlist *list, const char *piece, GError **error)
{
    if (!check_length(piece, error))
        return false;
    if (!g_ascii_strcasecmp(piece, "ALL"))
        list->is_all = true;
    else if (!hostrange_is_valid(piece))
        return add_pattern(list, piece, error);
    else if (!count_names(piece, &list->name_count, error))
        return false;
    else if (strchr(piece, '['))
        g_ptr_array_add(list->ranges, g_strdup(piece));
    else
        g_hash_table_add(list->names, g_ascii_strdown(piece, -1));
    return true;
}

struct hostlist *hostlist_parse(const char *text, GError **error)
{
    g_autoptr(Hostlist) list = g_new0(struct hostlist, 1);
    list->text = g_strdup(text);
    list->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    list->ranges = g_ptr_array_new_with_free_func(g_free);
    list->patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    g_auto(GStrv) pieces = hostlist_split(text);
    bool is_good = *pieces || fail(error, INVALID, "the host list is empty");
    for (char **piece = pieces; is_good && *piece; piece++)
        is_good = add_piece(list, *piece, error);
    return is_good ? g_steal_pointer(&list) : NULL;
}

void hostlist_free(struct hostlist *list)
{
    if (!list)
        return;
    g_free(list->text);
    g_hash_table_unref(list->names);
    g_ptr_array_unref(list->ranges);
    g_ptr_array_unref(list->patterns);
    g_free(list);
}

const char *hostlist_text(const struct hostlist *list)
{
    return list->text;
}

static bool matches_name(const struct hostlist *list, const char *name)
{
    if (list->is_all || g_hash_table_contains(list->names, name))
        return true;
    for (unsigned i = 0; i < list->ranges->len; i++)
        if (hostrange_matches(list->ranges->pdata[i], name))
            return true;
    for (unsigned i = 0; i < list->patterns->len; i++)
        if (g_regex_match_all(list->patterns->pdata[i], name, 0, NULL)) /* It never backtracks. */
            return true;
    return false;
}

/* Lists are tried on every node, so the usual name, short and in lower case, is not copied. */
static bool is_plain(const char *host)
{
    while (*host && *host != '.' && !g_ascii_isupper(*host))
        host++;
    return !*host;
}

bool hostlist_matches(const struct hostlist *list, const char *host)
{
    if (is_plain(host))
        return matches_name(list, host);
    g_autofree char *name = g_ascii_strdown(host, -1);
    if (matches_name(list, name))
        return true;
    char *dot = strchr(name, '.');
    if (dot)
        *dot = '\0';
    return dot && matches_name(list, name);
}

bool hostlist_is_all(const struct hostlist *list)
{
    return list->is_all;
}

bool hostlist_matched_in_maui(const struct hostlist *list, const char *host)
{
    g_autofree char *name = g_ascii_strdown(host, -1);
    GHashTableIter names;
    g_hash_table_iter_init(&names, list->names);
    for (void *piece; g_hash_table_iter_next(&names, &piece, NULL);)
        if (strstr(name, piece))
            return true;
    for (unsigned i = 0; i < list->ranges->len; i++)
        if (hostrange_matched_in_maui(list->ranges->pdata[i], name))
            return true;
    struct hostlist patterns_only = *list;
    patterns_only.ranges = &(GPtrArray){0};
    return hostlist_matches(&patterns_only, host);
}

static bool expand_piece(const char *piece, uint64_t *total, GStrvBuilder *names, GError **error)
{
    if (!check_length(piece, error))
        return false;
    if (!hostrange_is_valid(piece))
        return fail(error, INVALID, "'%s' is not a name or a range such as n[1-4,08-12]", piece);
    if (!count_names(piece, total, error))
        return false;
    hostrange_expand(piece, names);
    return true;
}

char **hostlist_expand(const char *text, GError **error)
{
    /* A configuration may have a line for each of 80,000 nodes, so one name is quick. */
    if (!strchr(text, '[') && check_length(text, NULL) && hostrange_is_valid(text))
        return g_strdupv((char *[]){(char *)text, NULL});
    g_auto(GStrv) pieces = hostlist_split(text);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    uint64_t total = 0;
    for (char **piece = pieces; *piece; piece++)
        if (!expand_piece(*piece, &total, names, error))
            return NULL;
    return g_strv_builder_end(names);
}

char **hostlist_names(const struct hostlist *list, unsigned most)
{
    bool is_literal = !list->is_all && list->patterns->len == 0;
    return is_literal && list->name_count <= most ? hostlist_expand(list->text, NULL) : NULL;
}

bool host_has_name(const char *host, const char *name)
{
    size_t length = strlen(name);
    return !g_ascii_strcasecmp(host, name) ||
           (length == strcspn(host, ".") && !g_ascii_strncasecmp(host, name, length));
}
