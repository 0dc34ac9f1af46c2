/* A node's features: the words that a job or a reservation may ask its nodes to have. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool features_have(char *const *features, size_t count, const char *feature)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(features[i], feature) == 0)
            return true;
    return false;
}
