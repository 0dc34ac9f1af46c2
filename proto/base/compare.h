/* Three-way comparison of two numbers, for sorting. Unlike a subtraction it cannot overflow. */
#pragma once

#include <string.h>

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* For g_tree_new_full(), where the keys are strings. */
static inline int compare_texts(const void *left, const void *right, void *unused)
{
    return strcmp(left, right);
}
