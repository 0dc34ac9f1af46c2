/* The size of a page of finished runs, which an agent sends to a restored cluster. */
#pragma once

#include <stdbool.h>

#include "recovery.pb-c.h"

enum {
    FINISHED_RUNS_PER_PAGE = 256
};

static inline bool position_is_after(const Waka__LogPosition *left, const Waka__LogPosition *right)
{
    return left->incarnation != right->incarnation ? left->incarnation > right->incarnation
                                                   : left->index > right->index;
}
