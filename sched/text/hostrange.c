#include "sched/text/hostrange.h"

#include <inttypes.h>

#include "proto/error.h"
#include "sched/text/hostlist.h"

#define DIGITS "0123456789"
#define BRACKETS_MAX 4
#define NUMBER_DIGITS_MAX 18

/* `08-12`: its numbers are padded with zeros to `width`. */
struct number_span {
    uint64_t low, high;
    int width;
};

/* As strtoull, at a fifth of the cost: a range is read again for every node that it is tried on. */
static uint64_t read_number(const char **cursor)
{
    uint64_t number = 0;
    for (; g_ascii_isdigit(**cursor); ++*cursor)
        number = number < UINT64_MAX / 10 ? number * 10 + (uint64_t)(**cursor - '0') : UINT64_MAX;
    return number;
}

/* Reads the span after the `[` or `,` at `*cursor`, and steps past it. False after the last. */
static bool next_span(const char **cursor, struct number_span *span)
{
    const char *start = *cursor + 1;
    if ((**cursor != '[' && **cursor != ',') || !g_ascii_isdigit(*start))
        return false;
    const char *end = start;
    span->low = span->high = read_number(&end);
    span->width = *start == '0' ? (int)(end - start) : 1;
    if (*end == '-' && g_ascii_isdigit(end[1])) {
        end++;
        span->high = read_number(&end);
    }
    *cursor = end;
    return true;
}

/* Steps from a `[` to its `]`, if spans are all that lies between. */
static bool skip_brackets(const char **cursor)
{
    size_t digits = strspn(*cursor + 1, DIGITS);
    if (digits > 1 && (*cursor)[1 + digits] == ']')
        return false;
    struct number_span span;
    while (next_span(cursor, &span) && **cursor == ',')
        continue;
    return **cursor == ']';
}

bool hostrange_is_valid(const char *piece)
{
    int brackets = 0;
    for (const char *cursor = piece; *cursor; cursor++) {
        if (g_ascii_isalnum(*cursor) || strchr("-_.", *cursor))
            continue;
        if (*cursor != '[' || ++brackets > BRACKETS_MAX || !skip_brackets(&cursor))
            return false;
    }
    return *piece != '\0';
}

bool hostrange_count(const char *piece, uint64_t *count, GError **error)
{
    *count = 1;
    for (const char *cursor = piece; (cursor = strchr(cursor, '['));) {
        uint64_t numbers = 0;
        for (struct number_span span; next_span(&cursor, &span);) {
            if (span.low > span.high)
                return fail(error, INVALID, "the range in '%s' runs backwards", piece);
            if (span.high > INT64_MAX || span.width > NUMBER_DIGITS_MAX)
                return fail(error, INVALID, "a number in '%s' is past the limit of %d digits",
                            piece, NUMBER_DIGITS_MAX);
            numbers = MIN(numbers + span.high - span.low + 1, UINT32_MAX);
        }
        *count = MIN(*count * numbers, UINT32_MAX);
    }
    return true;
}

static bool brackets_hold(const char *cursor, const char *digits, int length)
{
    uint64_t number = 0;
    for (int i = 0; i < length; i++)
        number = number * 10 + (uint64_t)(digits[i] - '0');
    for (struct number_span span; next_span(&cursor, &span);)
        if (number >= span.low && number <= span.high &&
            (length == span.width || (length > span.width && *digits != '0')))
            return true;
    return false;
}

bool hostrange_matches(const char *piece, const char *name)
{
    size_t prefix = strcspn(piece, "[");
    if (g_ascii_strncasecmp(piece, name, prefix) != 0)
        return false;
    piece += prefix;
    name += prefix;
    if (!*piece)
        return !*name;
    const char *rest = strchr(piece, ']') + 1;
    int digits = (int)MIN(strspn(name, DIGITS), NUMBER_DIGITS_MAX);
    if (!*rest)
        return digits && !name[digits] && brackets_hold(piece, name, digits);
    for (int length = digits; length > 0; length--)
        if (brackets_hold(piece, name, length) && hostrange_matches(rest, name + length))
            return true;
    return false;
}

/* Reads the brackets at `*cursor` as a class of characters, and steps to their end. A class that
 * runs backwards made the whole expression invalid. */
static bool class_holds(const char **cursor, char character)
{
    bool holds = false, is_valid = true;
    for (++*cursor; **cursor != ']'; ++*cursor) {
        char low = **cursor;
        if ((*cursor)[1] == '-')
            *cursor += 2;
        is_valid &= low <= **cursor;
        holds |= low <= character && character <= **cursor;
    }
    return holds && is_valid;
}

static bool begins_in_maui(const char *piece, const char *name)
{
    for (; *piece; piece++, name++)
        if (!*name || (*piece == '[' ? !class_holds(&piece, *name)
                                     : *piece != '.' && g_ascii_tolower(*piece) != *name))
            return false;
    return true;
}

bool hostrange_matched_in_maui(const char *piece, const char *name)
{
    /* Maui split its lists at every comma, which left no valid expression of such a range. */
    if (strchr(piece, ','))
        return false;
    while (*name && !begins_in_maui(piece, name))
        name++;
    return *name;
}

static void expand_after(GString *name, const char *rest, GStrvBuilder *names)
{
    const char *cursor = rest + strcspn(rest, "[");
    g_string_append_len(name, rest, cursor - rest);
    if (!*cursor)
        g_strv_builder_add(names, name->str);
    size_t length = name->len;
    for (struct number_span span; next_span(&cursor, &span);) {
        for (uint64_t number = span.low; number <= span.high; number++) {
            g_string_append_printf(g_string_truncate(name, length), "%0*" PRIu64, span.width,
                                   number);
            expand_after(name, strchr(cursor, ']') + 1, names);
        }
    }
}

void hostrange_expand(const char *piece, GStrvBuilder *names)
{
    g_autoptr(GString) name = g_string_new("");
    expand_after(name, piece, names);
}

/* A name, split around the last number before its first dot. */
struct numbered {
    const char *name;
    int prefix, digits;
    uint64_t number;
};

static struct numbered split_number(const char *name)
{
    int end = (int)strcspn(name, ".");
    while (end > 0 && !g_ascii_isdigit(name[end - 1]))
        end--;
    int start = end;
    while (start > 0 && g_ascii_isdigit(name[start - 1]))
        start--;
    int digits = end - start <= NUMBER_DIGITS_MAX ? end - start : 0;
    return (struct numbered){name, start, digits, g_ascii_strtoull(name + start, NULL, 10)};
}

static const char *suffix_of(struct numbered name)
{
    return name.name + name.prefix + name.digits;
}

static bool are_siblings(struct numbered left, struct numbered right)
{
    return left.digits && right.digits && left.prefix == right.prefix &&
           !strncmp(left.name, right.name, left.prefix) &&
           g_str_equal(suffix_of(left), suffix_of(right));
}

/* Whether a span that begins with `first` spells `name` after so many steps. */
static bool continues_span(struct numbered first, struct numbered name, size_t steps)
{
    return name.number == first.number + steps &&
           (name.digits == first.digits ||
            (name.digits > first.digits && name.name[name.prefix] != '0'));
}

static void append_spans(GString *text, const char *const *names, size_t count)
{
    for (size_t start = 0, end; start < count; start = end) {
        struct numbered first = split_number(names[start]);
        for (end = start + 1; end < count; end++)
            if (!continues_span(first, split_number(names[end]), end - start))
                break;
        struct numbered last = split_number(names[end - 1]);
        g_string_append_printf(text, "%s%.*s", start ? "," : "", first.digits,
                               first.name + first.prefix);
        if (end - start > 1)
            g_string_append_printf(text, "-%.*s", last.digits, last.name + last.prefix);
    }
}

char *hostlist_compress(const char *const *names, size_t count)
{
    GString *text = g_string_new("");
    for (size_t start = 0, end; start < count; start = end) {
        struct numbered first = split_number(names[start]);
        for (end = start + 1; end < count && are_siblings(first, split_number(names[end]));)
            end++;
        g_string_append(text, start ? "," : "");
        if (end - start == 1) {
            g_string_append(text, first.name);
            continue;
        }
        g_string_append_printf(text, "%.*s[", first.prefix, first.name);
        append_spans(text, names + start, end - start);
        g_string_append_printf(text, "]%s", suffix_of(first));
    }
    return g_string_free(text, false);
}
