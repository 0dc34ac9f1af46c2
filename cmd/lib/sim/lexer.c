#include "cmd/lib/sim/lexer.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"

#define BLANKS " \t"
#define SPAN_MAX_S (INT64_C(3660) * 86400)

static const char unit_letters[] = "dhms";
static const int64_t unit_s[] = {86400, 3600, 60, 1};

char *take_word(struct lexer *words)
{
    size_t length = strcspn(words->rest, BLANKS);
    char *word = arena_keep(words->arena, g_strndup(words->rest, length), g_free);
    words->rest += length + strspn(words->rest + length, BLANKS);
    return word;
}

bool take_keyword(struct lexer *words, const char *keyword)
{
    size_t length = strcspn(words->rest, BLANKS);
    if (length != strlen(keyword) || g_ascii_strncasecmp(words->rest, keyword, length) != 0)
        return false;
    take_word(words);
    return true;
}

bool take_name(struct lexer *words, const char *what, const char **name, GError **error)
{
    *name = take_word(words);
    return **name || fail(error, INVALID, "%s is missing", what);
}

bool take_number(struct lexer *words, uint64_t min, uint64_t max, uint64_t *number, GError **error)
{
    const char *word = take_word(words);
    return g_ascii_string_to_unsigned(word, 10, min, max, number, NULL) ||
           fail(error, INVALID, "'%s' is not a number from %" PRIu64 " to %" PRIu64, word, min,
                max);
}

bool take_list(struct lexer *words, char ***names, GError **error)
{
    const char *list;
    if (!take_name(words, "a list such as n[1-4],n9", &list, error))
        return false;
    while (g_str_has_suffix(list, ",") && *words->rest)
        list = arena_printf(words->arena, "%s%s", list, take_word(words));
    return (*names = arena_words(words->arena, hostlist_expand(list, error))) != NULL;
}

static bool parse_span(const char *text, int64_t *span_s)
{
    *span_s = 0;
    if (g_str_equal(text, "0"))
        return true;
    for (const char *units = unit_letters; g_ascii_isdigit(*text);) {
        char *end;
        guint64 count = g_ascii_strtoull(text, &end, 10);
        const char *unit = *end ? strchr(units, g_ascii_tolower(*end)) : NULL;
        if (!unit || count > SPAN_MAX_S)
            return false;
        *span_s += (int64_t)count * unit_s[unit - unit_letters];
        units = unit + 1;
        text = end + 1;
        if (!*text)
            return *span_s <= SPAN_MAX_S;
    }
    return false;
}

bool take_span(struct lexer *words, int64_t *span_s, GError **error)
{
    const char *word = take_word(words);
    return parse_span(word, span_s) ||
           fail(error, INVALID, "'%s' is not like 0, 45s, 10m, 2h30m or 8d12h, up to ten years",
                word);
}

bool take_time(struct lexer *words, int64_t *time_s, GError **error)
{
    bool is_date = strspn(words->rest, "0123456789") == 4 && words->rest[4] == '-';
    if (!is_date) {
        bool taken = take_span(words, time_s, error);
        *time_s += words->start.now_s;
        return taken;
    }
    const char *word = take_word(words);
    if (!date_parse(word, words->start, time_s, error))
        return false;
    return (*time_s >= words->start.now_s && *time_s <= words->start.now_s + SPAN_MAX_S) ||
           fail(error, INVALID, "%s is not within the ten years that follow time 0", word);
}

bool take_end(const struct lexer *words, GError **error)
{
    return !*words->rest || fail(error, INVALID, "'%s' is left over at the end", words->rest);
}

char *span_format(int64_t span_s)
{
    GString *text = g_string_new(span_s ? "" : "0");
    for (size_t i = 0; i < G_N_ELEMENTS(unit_s); i++) {
        if (span_s >= unit_s[i])
            g_string_append_printf(text, "%" PRId64 "%c", span_s / unit_s[i], unit_letters[i]);
        span_s %= unit_s[i];
    }
    return g_string_free(text, FALSE);
}
