/* One account's grants, as a replicated row. An account that has none is not limited.
 *
 * Of each grant, some is used, some is held for the runs under way, and the rest is free. Grants
 * are kept in the order in which they end, and whatever is taken is taken in that order. What is
 * free in a grant when it ends has expired. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

static inline const Waka__Allocation *grants_of_account(const struct model *model, const char *name)
{
    return model_record(model, KEY(ALLOCATION, 0, name));
}

/* The names of the accounts that pay for a job in this one: itself and those above it, if they have
 * grants. It ends with NULL. */
const char **grants_payers(struct arena *arena, const struct model *model, const char *account);

/* A copy to edit and put. Appending to its grants is allowed. */
Waka__Allocation *grants_copy(struct arena *arena, const Waka__Allocation *allocation);
void grants_sort(Waka__Allocation *allocation);

/* NULL if there is none. */
Waka__Grant *grants_find(const Waka__Allocation *allocation, uint32_t id);

static inline bool grant_has_ended(const Waka__Grant *grant, int64_t now_s)
{
    return grant->until_s && grant->until_s <= now_s;
}

/* Below 0 only if a run that was found after a restore took more than there was. */
static inline int64_t grant_free_ms(const Waka__Grant *grant)
{
    return grant->amount_ms - grant->used_ms - grant->held_ms;
}

/* The first is always the sum of the others. */
struct grant_totals {
    int64_t granted_ms;
    int64_t used_ms, held_ms;
    int64_t expired_ms, future_ms, balance_ms; /* What is free: too late, too early, and now. */
};

struct grant_totals grants_total(const Waka__Allocation *allocation, int64_t now_s);

/* When one next begins or ends, or NEVER_S. */
int64_t grants_next_change_s(const Waka__Allocation *allocation, int64_t now_s);
