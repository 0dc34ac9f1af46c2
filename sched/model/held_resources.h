/* The processors, memory and generic resources that a reservation holds, node by node. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

/* In the order of the nodes, with GLOBAL last. A share may be on a node that is down or unknown. */
struct shares {
    size_t count;
    Waka__Share **items;
};

/* All that it holds: what its record lists and, if it follows the nodes, its part of each node that
 * it matches. The result points into the arena, the record and the model's nodes. */
struct shares reservation_shares(const struct model *model, const Waka__Reservation *reservation,
                                 struct arena *arena);

/* The record of the standing reservation of this name, and what SRCFG says about it; or NULL. */
const Waka__Reservation *standing_record(const struct model *model, const char *name);
const struct standing_reservation *standing_definition(const struct config *config,
                                                       const char *name);

/* By id. Within a draft the body may put and delete reservations. */
#define for_each_reservation(name, model)                                                          \
    for (const Waka__Reservation *name = reservation_after(model, ""); name;                       \
         (name) = reservation_after(model, (name)->id))

/* Likewise, of those with this base name. */
#define for_each_reservation_named(each, model, name)                                              \
    for (const Waka__Reservation *each = NULL;                                                     \
         ((each) = reservation_next_named(model, name, each));)

const Waka__Reservation *reservation_next_named(const struct model *model, const char *name,
                                                const Waka__Reservation *last);

static inline const Waka__Reservation *reservation_after(const struct model *model, const char *id)
{
    return model_next(model, &KEY(RESERVATION, 0, id));
}
