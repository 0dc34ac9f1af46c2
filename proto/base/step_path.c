#include "proto/base/step_path.h"

#include <string.h>

#include "proto/message.h"

enum {
    WIDTH_MAX = 10
};

#define DIGITS "0123456789"

bool step_path_is_for_nodes(const char *pattern)
{
    for (const char *at = pattern; (at = strchr(at, '%')); at += *at != '\0') {
        at += 1 + strspn(at + 1, DIGITS);
        if (*at && strchr("tnN", *at))
            return true;
    }
    return false;
}

/* To be freed. NULL if the letter means nothing. */
static char *meaning_of(const Waka__StepCommand *command, char letter, struct step_path_place place)
{
    if (letter == '%' || letter == 'N')
        return g_strdup(letter == '%' ? "%" : place.node_name);
    if (letter == 's' || letter == 't' || letter == 'n')
        return g_strdup_printf("%u", letter == 's'   ? place.step
                                     : letter == 't' ? place.rank
                                                     : place.node);
    for (size_t i = 0; i < command->n_patterns; i++) {
        ProtobufCBinaryData pattern = command->patterns[i];
        if (pattern.len && pattern.data[0] == (letter == 'J' ? 'j' : letter))
            return g_strndup((const char *)pattern.data + 1, pattern.len - 1);
    }
    return NULL;
}

char *step_path(const Waka__StepCommand *command, const char *pattern, struct step_path_place place)
{
    GString *path = g_string_new(NULL);
    if (*pattern != '/')
        g_string_append_c(g_string_append_len(path, (const char *)command->directory.data,
                                              (gssize)command->directory.len),
                          '/');
    for (const char *at = pattern; *at; at++) {
        const char *letter = *at == '%' ? at + 1 + strspn(at + 1, DIGITS) : "";
        g_autofree char *meaning = *letter ? meaning_of(command, *letter, place) : NULL;
        if (!meaning) {
            g_string_append_c(path, *at);
            continue;
        }
        guint64 width = meaning[strspn(meaning, DIGITS)] ? 0 : g_ascii_strtoull(at + 1, NULL, 10);
        for (size_t length = strlen(meaning); length < MIN(width, WIDTH_MAX); length++)
            g_string_append_c(path, '0');
        g_string_append(path, meaning);
        if (*letter == 'J')
            g_string_append_printf(path, ".%u", place.step);
        at = letter;
    }
    return g_string_free(path, false);
}
