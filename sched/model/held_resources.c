#include "sched/model/held_resources.h"

#include "proto/base/loops.h"
#include "sched/config/config.h"
#include "sched/model/selector.h"

const struct standing_reservation *standing_definition(const struct config *config,
                                                       const char *name)
{
    return g_hash_table_lookup(config->standing_of_name, name);
}

/* Ids that begin with the name and a dot lie together. */
const Waka__Reservation *reservation_next_named(const struct model *model, const char *name,
                                                const Waka__Reservation *last)
{
    g_autofree char *prefix = g_strconcat(name, ".", NULL);
    for (const Waka__Reservation *next = reservation_after(model, last ? last->id : prefix);
         next && g_str_has_prefix(next->id, prefix); next = reservation_after(model, next->id))
        if (g_str_equal(next->name, name))
            return next;
    return NULL;
}

const Waka__Reservation *standing_record(const struct model *model, const char *name)
{
    for_each_reservation_named (reservation, model, name)
        if (reservation->standing)
            return reservation;
    return NULL;
}

struct shares reservation_shares(const struct model *model, const Waka__Reservation *reservation,
                                 struct arena *arena)
{
    const struct standing_reservation *definition =
        reservation->standing && reservation->follows_nodes
            ? standing_definition(model->config, reservation->name)
            : NULL;
    if (!reservation->follows_nodes || (reservation->standing && !definition))
        return (struct shares){reservation->n_shares, reservation->shares};

    const struct hostlist *hosts = definition ? definition->hosts : NULL;
    struct selector selector = selector_of(model->config, reservation->selection, hosts);
    g_autoptr(GPtrArray) nodes = model_nodes_in(model, hosts);
    struct shares shares = {0, arena_array(arena, Waka__Share *, nodes->len + 1)};
    uint64_t total = 0;
    for_each_pointer (const struct node, node, nodes) {
        uint32_t tasks = selector_suits(&selector, node) ? selector_fit_empty(&selector, node) : 0;
        if (tasks)
            shares.items[shares.count++] = selector_share(&selector, node, tasks, arena);
        total += tasks;
    }
    uint32_t token_tasks = (uint32_t)MIN(total, selector_fit_empty(&selector, NULL));
    if (token_tasks)
        shares.items[shares.count++] = selector_share(&selector, NULL, token_tasks, arena);
    return shares;
}
