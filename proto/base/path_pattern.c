#include "proto/base/path_pattern.h"

#include <string.h>

enum {
    WIDTH_MAX = 10
};

static const char *letter_after(const char *percent)
{
    return percent + 1 + strspn(percent + 1, G_CSET_DIGITS);
}

static const char *meaning_of(const struct path_letters *letters, unsigned char letter)
{
    return letter == '%' ? "%" : letter < G_N_ELEMENTS(letters->of) ? letters->of[letter] : NULL;
}

char *path_pattern_expand(const char *pattern, const struct path_letters *letters)
{
    GString *path = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        const char *meaning = *at == '%' ? meaning_of(letters, *letter_after(at)) : NULL;
        if (!meaning) {
            g_string_append_c(path, *at);
            continue;
        }
        size_t digits = strspn(meaning, G_CSET_DIGITS);
        guint64 width = digits && *letter_after(at) != 'x' ? g_ascii_strtoull(at + 1, NULL, 10) : 0;
        for (; digits < MIN(width, WIDTH_MAX); digits++)
            g_string_append_c(path, '0');
        g_string_append(path, meaning);
        at = letter_after(at);
    }
    return g_string_free(path, FALSE);
}

const char *path_pattern_find(const char *pattern, const char *letters)
{
    const char *at = strchrnul(pattern, '%');
    while (*at && *letter_after(at) && !strchr(letters, *letter_after(at)))
        at = strchrnul(letter_after(at) + 1, '%');
    return *at && *letter_after(at) ? at : at + strlen(at);
}
