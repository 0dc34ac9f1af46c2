/* Tasks being gathered for a reservation, node by node. All of it lives in the arena. */
#pragma once

#include "sched/rules/reservation/task_supply.h"

struct selection_result {
    struct arena *arena;
    const struct model *model;
    const struct selector *selector;
    uint32_t *tasks; /* By node. */
    uint32_t total;
    uint32_t wanted;
};

struct selection_result selection_result_of(struct arena *arena, const struct model *model,
                                            const struct selector *selector, uint32_t wanted);

/* Brings the node's tasks up to `tasks`, as far as more are wanted. */
void selection_result_take(struct selection_result *result, const struct node *node,
                           uint32_t tasks);

/* Takes what is free throughout `window` on `nodes`, those with the least memory first. */
void selection_result_gather(struct selection_result *result, const GPtrArray *nodes,
                             const struct task_supply *supply, const Waka__Window *window);

/* Replaces the reservation's shares, adding the tokens that go with the tasks. */
void selection_result_write(const struct selection_result *result, Waka__Reservation *reservation);
