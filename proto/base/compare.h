/* Three-way comparison of two numbers, for sorting. Unlike a subtraction it cannot overflow. */
#pragma once

#include <stdint.h>
#include <string.h>

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* For sorting int64_t, or structs by a first member of that type. */
static inline int compare_int64(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* For g_tree_new_full(), where the keys are strings. */
static inline int compare_texts(const void *left, const void *right, void *unused)
{
    return strcmp(left, right);
}
