#include "sched/reservations/allotment.h"

struct allotment allotment_of(struct arena *arena, const struct model *model,
                              const struct selector *selector, uint32_t wanted)
{
    return (struct allotment){.arena = arena,
                              .model = model,
                              .selector = selector,
                              .tasks = arena_array(arena, uint32_t, model->nodes->len + 1),
                              .total = selector->on_nodes ? 0 : wanted,
                              .wanted = wanted};
}

void allotment_take(struct allotment *allotment, const struct node *node, uint32_t tasks)
{
    uint32_t *held = &allotment->tasks[node->index];
    uint32_t more = tasks > *held ? MIN(tasks - *held, allotment->wanted - allotment->total) : 0;
    more -= more % MAX(allotment->selector->selection->tasks_per_node, 1);
    *held += more;
    allotment->total += more;
}

static int compare_memory(const void *left, const void *right)
{
    uint64_t left_mb = (*(const struct node *const *)left)->profile->capacity->memory_mb;
    uint64_t right_mb = (*(const struct node *const *)right)->profile->capacity->memory_mb;
    return (left_mb > right_mb) - (left_mb < right_mb);
}

void allotment_gather(struct allotment *allotment, const GPtrArray *nodes,
                      const struct vacancy *vacancy, const Waka__Window *window)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)nodes, NULL, NULL);
    g_ptr_array_sort(sorted, compare_memory);
    for (unsigned i = 0; i < sorted->len && allotment->total < allotment->wanted; i++)
        allotment_take(allotment, sorted->pdata[i],
                       vacancy_tasks(vacancy, sorted->pdata[i], window));
}

void allotment_write(const struct allotment *allotment, Waka__Reservation *reservation)
{
    const struct selector *selector = allotment->selector;
    struct arena *arena = allotment->arena;
    reservation->n_shares = 0;
    reservation->shares = NULL;
    for (unsigned i = 0; i < allotment->model->nodes->len; i++)
        if (allotment->tasks[i])
            arena_append(arena, reservation, shares,
                         selector_share(selector, model_node_at(allotment->model, i),
                                        allotment->tasks[i], arena));
    if (selector->on_global && allotment->total)
        arena_append(arena, reservation, shares,
                     selector_share(selector, NULL, allotment->total, arena));
}

GPtrArray *node_list_new(struct arena *arena)
{
    return arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}
