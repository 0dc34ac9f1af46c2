/* A node's features: the words that a job or a reservation may ask its nodes to have.
 *
 * A job may ask for an expression, such as `(intel&ib)|amd`. `&` and `|` bind alike, from left to
 * right, so `a|b&c` is `(a|b)&c`. `[a|b]` is a *common choice*: all of the job's nodes have a, or
 * all have b. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define FEATURE_OPERATORS "&|()[]"

static inline bool features_have(char *const *features, size_t count, const char *feature)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(features[i], feature) == 0)
            return true;
    return false;
}

static inline bool feature_is_expression(const char *text)
{
    return strpbrk(text, FEATURE_OPERATORS) != NULL;
}

static inline bool feature_is_common_choice(const char *text)
{
    return *text == '[' && g_str_has_suffix(text, "]");
}

/* The parts of `a&b&[c|d]`, or else the whole text as one part, to free with g_strfreev(). */
char **features_split_list(const char *text);

bool features_check_expression(const char *text, GError **error);

/* `text` is a feature or an expression. One that is malformed, as format 1 allowed, is a feature.
 */
bool features_satisfy(char *const *features, size_t count, const char *text);

/* The features that it names, to free with g_strfreev(). */
char **features_named_in(const char *text);
