#include "sched/policy/grants.h"

#include <stdlib.h>

#include "proto/base/compare.h"
#include "sched/config/accounts.h"
#include "sched/text/moment.h"

const char **grants_payers(struct arena *arena, const struct model *model, const char *name)
{
    const struct account *account = account_find(model->config, name);
    const char **payers = arena_array(arena, const char *, ACCOUNT_LEVELS_MAX + 1);
    size_t count = 0;
    if (grants_of_account(model, name))
        payers[count++] = name;
    while (account && (account = account->parent))
        if (grants_of_account(model, account->name))
            payers[count++] = account->name;
    return payers;
}

Waka__Allocation *grants_copy(struct arena *arena, const Waka__Allocation *allocation)
{
    Waka__Allocation *copy = arena_message(arena, waka__allocation);
    *copy = *allocation;
    copy->n_grants = 0;
    copy->grants = NULL;
    for (size_t i = 0; i < allocation->n_grants; i++) {
        Waka__Grant *grant = arena_message(arena, waka__grant);
        *grant = *allocation->grants[i];
        arena_append(arena, copy, grants, grant);
    }
    return copy;
}

static int compare_grants(const void *left_slot, const void *right_slot)
{
    const Waka__Grant *left = *(Waka__Grant *const *)left_slot;
    const Waka__Grant *right = *(Waka__Grant *const *)right_slot;
    int64_t left_s = left->until_s ?: NEVER_S, right_s = right->until_s ?: NEVER_S;
    return COMPARE(left_s, right_s) ?: COMPARE(left->id, right->id);
}

void grants_sort(Waka__Allocation *allocation)
{
    qsort(allocation->grants, allocation->n_grants, sizeof *allocation->grants, compare_grants);
}

Waka__Grant *grants_find(const Waka__Allocation *allocation, uint32_t id)
{
    for (size_t i = 0; i < allocation->n_grants; i++)
        if (allocation->grants[i]->id == id)
            return allocation->grants[i];
    return NULL;
}

struct grant_totals grants_total(const Waka__Allocation *allocation, int64_t now_s)
{
    struct grant_totals totals = {allocation->dropped_amount_ms, allocation->dropped_used_ms,
                                  .expired_ms =
                                      allocation->dropped_amount_ms - allocation->dropped_used_ms};
    for (size_t i = 0; i < allocation->n_grants; i++) {
        const Waka__Grant *grant = allocation->grants[i];
        totals.granted_ms += grant->amount_ms;
        totals.used_ms += grant->used_ms;
        totals.held_ms += grant->held_ms;
        *(grant_has_ended(grant, now_s) ? &totals.expired_ms
          : grant->from_s > now_s       ? &totals.future_ms
                                        : &totals.balance_ms) += grant_free_ms(grant);
    }
    return totals;
}

int64_t grants_next_change_s(const Waka__Allocation *allocation, int64_t now_s)
{
    int64_t next_s = NEVER_S;
    for (size_t i = 0; i < allocation->n_grants; i++) {
        const Waka__Grant *grant = allocation->grants[i];
        int64_t change_s = grant->from_s > now_s ? grant->from_s : grant->until_s;
        next_s = change_s > now_s ? MIN(next_s, change_s) : next_s;
    }
    return next_s;
}
