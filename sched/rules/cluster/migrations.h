/* How stored rows get from each format to the next.
 *
 * A program writes nothing that is new in format N while `cluster->format` is below N, which is
 * what lets an operator go back. Once it has been raised, the leader migrates the old rows, a part
 * in each entry, so every replica makes the same changes and a new leader goes on where the last
 * one stopped. Until `cluster->migrated_format` is N too, a row may have either form. */
#pragma once

#include "sched/model/draft.h"

struct migration {
    const char *summary;
    /* Rewrites some rows whose numbers are above `*through`, and moves that on. True after the
     * last. It must leave alone a row that has the new form. NULL if the format only adds things.
     */
    bool (*advance)(struct draft *draft, uint64_t *through);
};

/* Indexed by the format that each leads to, up to `newest_format`. */
extern const struct migration migrations[];
