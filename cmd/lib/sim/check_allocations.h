/* The half of invariant 6 that is about allocations, checked without the code that keeps them.
 *
 * The checker keeps books of its own from the jobs' records, and compares the accounts' rows with
 * them after each entry. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

struct allocation_checker *allocation_checker_new(struct arena *arena);

/* Keeps a copy of its books; and goes back to that copy. */
void allocation_checker_save(struct allocation_checker *checker);
void allocation_checker_go_back(struct allocation_checker *checker);

/* Each record that an entry changes, while `model` still has the old one. */
void allocation_checker_see(struct allocation_checker *checker, const struct model *model,
                            struct key key, const void *record);

/* Once `model` has the entry's jobs and allocations. */
bool allocation_checker_check(struct allocation_checker *checker, const struct model *model,
                              int64_t now_s, GError **error);
