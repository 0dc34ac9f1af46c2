#include "sched/resource/gres.h"

#include "proto/error.h"

bool gres_is_called(const char *name, const char *kind)
{
    size_t length = gres_base_length(kind);
    if (g_ascii_strncasecmp(name, kind, length) != 0)
        return false;
    bool lacks_plural = length == strlen("gpu") && gres_same_base(name, GRES_GPUS);
    const char *type = name + length + lacks_plural;
    return kind[length] ? g_ascii_strcasecmp(type, kind + length) == 0 : !*type || *type == ':';
}

uint64_t gres_count_called(Waka__Gres *const *list, size_t length, const char *kind)
{
    uint64_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += gres_is_called(list[i]->name, kind) ? list[i]->count : 0;
    return count;
}

Waka__Gres *gres_new(struct arena *arena, const char *name, uint32_t count)
{
    Waka__Gres *gres = arena_message(arena, waka__gres);
    gres->name = (char *)name;
    gres->count = count;
    return gres;
}

Waka__Gres *gres_find(Waka__Gres *const *list, size_t length, const char *name)
{
    for (size_t i = 0; i < length; i++)
        if (g_str_equal(list[i]->name, name))
            return list[i];
    return NULL;
}

void gres_add(struct arena *arena, Waka__Resources *sum, const char *name, uint32_t count)
{
    Waka__Gres *gres = gres_find(sum->gres, sum->n_gres, name);
    if (gres)
        gres->count += count;
    else
        arena_append(arena, sum, gres, gres_new(arena, name, count));
}

const Waka__Gres *gres_find_overlap(Waka__Gres *const *list, size_t length, const char *name)
{
    for (size_t i = 0; i < length; i++)
        if (gres_counts_as(name, list[i]->name) || gres_counts_as(list[i]->name, name))
            return list[i];
    return NULL;
}

bool gres_lists_base(Waka__Gres *const *list, size_t length, const char *name)
{
    for (size_t i = 0; i < length; i++)
        if (gres_same_base(list[i]->name, name))
            return true;
    return false;
}

bool gres_check_distinct(Waka__Gres *const *list, size_t length, GError **error)
{
    for (size_t i = 1; i < length; i++) {
        const char *name = list[i]->name;
        const Waka__Gres *other = gres_find_overlap(list, i, name);
        if (other && g_str_equal(other->name, name))
            return fail(error, INVALID, "%s is named twice", name);
        if (other)
            return fail(error, INVALID, "%s and %s are both named: give a type to all or to none",
                        other->name, name);
    }
    return true;
}

/* Parsing */

#define DIGITS "0123456789"

/* Reads a text word by word. A word ends at one of the marks. */
struct scanner {
    const char *at;
    const char *marks;
};

static size_t word_length(struct scanner scanner)
{
    return strcspn(scanner.at, scanner.marks);
}

static bool is_number(struct scanner scanner)
{
    return word_length(scanner) > 0 && strspn(scanner.at, DIGITS) == word_length(scanner);
}

/* Steps over the word and the mark after it, if that is one of `wanted`. */
static bool step(struct scanner *scanner, const char *wanted)
{
    const char *mark = scanner->at + word_length(*scanner);
    if (!*mark || !strchr(wanted, *mark))
        return false;
    scanner->at = mark + 1;
    return true;
}

/* A number is a type only if a count follows it. */
static bool is_type(struct scanner scanner)
{
    if (is_number(scanner))
        return step(&scanner, ":") && is_number(scanner);
    for (size_t i = 0; i < word_length(scanner); i++)
        if (!g_ascii_isalnum(scanner.at[i]) && !strchr("._-", scanner.at[i]))
            return false;
    return g_ascii_isalnum(*scanner.at);
}

/* Leaves the scanner on the last word that it has read. */
static char *scan_name(struct arena *arena, struct scanner *scanner)
{
    const char *start = scanner->at;
    size_t base_length = word_length(*scanner);
    struct scanner next = *scanner;
    if (step(&next, ":") && is_type(next))
        *scanner = next;
    char *name = arena_substring(arena, start, scanner->at + word_length(*scanner) - start);
    bool is_gpus =
        base_length == strlen(GRES_GPUS) && !g_ascii_strncasecmp(name, GRES_GPUS, base_length);
    for (char *letter = name + (is_gpus ? 0 : base_length); *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    return name;
}

/* Likewise. NULL if what comes is no resource. */
static Waka__Gres *scan_gres(struct arena *arena, struct scanner *scanner)
{
    if (word_length(*scanner) == 0)
        return NULL;
    char *name = scan_name(arena, scanner);
    struct scanner next = *scanner;
    if (!step(&next, ":+@") || !is_number(next))
        return scanner->at[word_length(*scanner)] == ':' && !g_ascii_isalpha(*next.at)
                   ? NULL
                   : gres_new(arena, name, 1);
    *scanner = next;
    uint64_t count = g_ascii_strtoull(next.at, NULL, 10);
    return count <= INT32_MAX ? gres_new(arena, name, (uint32_t)count) : NULL;
}

static bool refuse_text(const char *text, const char *more, GError **error)
{
    return fail(error, INVALID, "'%s' is not NAME[:TYPE][:COUNT], with a count up to %d%s", text,
                INT32_MAX, more);
}

Waka__Gres *gres_parse(struct arena *arena, const char *text, GError **error)
{
    struct scanner scanner = {text, ":+"};
    Waka__Gres *gres = scan_gres(arena, &scanner);
    if (gres && !step(&scanner, scanner.marks))
        return gres;
    refuse_text(text, "", error);
    return NULL;
}

bool gres_parse_list(struct arena *arena, const char *text, Waka__Resources *into, GError **error)
{
    struct scanner scanner = {text, ":+@%,"};
    do {
        Waka__Gres *gres =
            strchr("-", *scanner.at) || is_number(scanner) ? NULL : scan_gres(arena, &scanner);
        if (!gres)
            return refuse_text(text, " and % between several", error);
        arena_append(arena, into, gres, gres);
    } while (step(&scanner, scanner.marks));
    return true;
}
