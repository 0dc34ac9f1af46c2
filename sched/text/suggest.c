#include "sched/text/suggest.h"

#include <glib.h>
#include <string.h>

#define LENGTH_MAX 48

/* Insertions, deletions, replacements and swaps of neighbours. */
static unsigned edit_distance(const char *left, size_t rows, const char *right, size_t columns)
{
    unsigned cost[LENGTH_MAX + 1][LENGTH_MAX + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + (left[i - 1] != right[j - 1]));
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_length = strlen(suggestion->typed), length = strlen(candidate);
    if (typed_length > LENGTH_MAX || length > LENGTH_MAX)
        return;
    unsigned distance = edit_distance(suggestion->typed, typed_length, candidate, length);
    if (distance > (length > 4 ? 2 : 1) ||
        (suggestion->nearest && distance >= suggestion->distance))
        return;
    suggestion->nearest = candidate;
    suggestion->distance = distance;
}
