/* Tasks being gathered for a reservation, node by node. All of it lives in the arena. */
#pragma once

#include "sched/reservations/vacancy.h"

struct allotment {
    struct arena *arena;
    const struct model *model;
    const struct selector *selector;
    uint32_t *tasks; /* By node. */
    uint32_t total;
    uint32_t wanted;
};

struct allotment allotment_of(struct arena *arena, const struct model *model,
                              const struct selector *selector, uint32_t wanted);

/* Brings the node's tasks up to `tasks`, as far as more are wanted. */
void allotment_take(struct allotment *allotment, const struct node *node, uint32_t tasks);

/* Takes what is free throughout `window` on `nodes`, those with the least memory first. */
void allotment_gather(struct allotment *allotment, const GPtrArray *nodes,
                      const struct vacancy *vacancy, const Waka__Window *window);

/* Replaces the reservation's shares, adding the tokens that go with the tasks. */
void allotment_write(const struct allotment *allotment, Waka__Reservation *reservation);

/* An empty list of struct node. */
GPtrArray *node_list_new(struct arena *arena);
