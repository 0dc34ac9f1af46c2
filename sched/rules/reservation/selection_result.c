#include "sched/rules/reservation/selection_result.h"

struct selection_result selection_result_of(struct arena *arena, const struct model *model,
                                            const struct selector *selector, uint32_t wanted)
{
    return (struct selection_result){.arena = arena,
                                     .model = model,
                                     .selector = selector,
                                     .tasks = arena_array(arena, uint32_t, model->nodes->len + 1),
                                     .total = selector->on_nodes ? 0 : wanted,
                                     .wanted = wanted};
}

void selection_result_take(struct selection_result *result, const struct node *node, uint32_t tasks)
{
    uint32_t *held = &result->tasks[node->index];
    uint32_t more = tasks > *held ? MIN(tasks - *held, result->wanted - result->total) : 0;
    more -= more % MAX(result->selector->selection->tasks_per_node, 1);
    *held += more;
    result->total += more;
}

static int compare_memory(const void *left, const void *right)
{
    uint64_t left_mb = (*(const struct node *const *)left)->profile->capacity->memory_mb;
    uint64_t right_mb = (*(const struct node *const *)right)->profile->capacity->memory_mb;
    return (left_mb > right_mb) - (left_mb < right_mb);
}

void selection_result_gather(struct selection_result *result, const GPtrArray *nodes,
                             const struct task_supply *supply, const Waka__Window *window)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)nodes, NULL, NULL);
    g_ptr_array_sort(sorted, compare_memory);
    for (unsigned i = 0; i < sorted->len && result->total < result->wanted; i++)
        selection_result_take(result, sorted->pdata[i],
                              task_supply_on(supply, sorted->pdata[i], window));
}

void selection_result_write(const struct selection_result *result, Waka__Reservation *reservation)
{
    const struct selector *selector = result->selector;
    struct arena *arena = result->arena;
    reservation->n_shares = 0;
    reservation->shares = NULL;
    for (unsigned i = 0; i < result->model->nodes->len; i++)
        if (result->tasks[i])
            arena_append(
                arena, reservation, shares,
                selector_share(selector, model_node_at(result->model, i), result->tasks[i], arena));
    if (selector->on_global && result->total)
        arena_append(arena, reservation, shares,
                     selector_share(selector, NULL, result->total, arena));
}
