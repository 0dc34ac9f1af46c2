/* How many tasks of one selection are free, on which nodes and when. It is what a reservation is
 * placed by. As in selector.h, a NULL node is GLOBAL. */
#pragma once

#include "sched/model/selector.h"
#include "sched/model/window.h"

/* What counts as being in the way. */
enum avoidance {
    AVOID_RESERVATIONS = 1,
    AVOID_OUTSIDERS = 2, /* Running jobs that the new reservation does not admit. */
    AVOID_INSIDERS = 4,
    AVOID_JOBS = AVOID_OUTSIDERS | AVOID_INSIDERS,
};

/* `usual`, as changed by flags such as DEDICATEDRESOURCE and IGNRSV. */
unsigned task_supply_avoidance(uint32_t flags, unsigned usual);

/* What an administrative reservation may not be placed on, unless its flags say otherwise. */
unsigned task_supply_usual_avoidance(const Waka__Reservation *reservation);

/* For `reservation`, which is never in its own way, from the start of its window on. It lives in
 * the arena, and lasts while the selector does and the nodes and jobs stay as they are. */
struct task_supply *task_supply_new(struct arena *arena, const struct model *model,
                                    struct moment moment, const struct selector *selector,
                                    const Waka__Reservation *reservation, unsigned avoidance);

/* About what it costs to make it and to ask it about every node. */
int64_t task_supply_steps(const struct task_supply *supply);

/* Free whenever `window` is in force. */
uint32_t task_supply_on(const struct task_supply *supply, const struct node *node,
                        const Waka__Window *window);

/* The first start, from `span`'s own, at which `tasks` are free for as long as `span` lasts, on
 * `nodes` (of struct node) and on GLOBAL, wherever a task takes anything. NEVER_S if none. */
int64_t task_supply_earliest_s(const struct task_supply *supply, const GPtrArray *nodes,
                               uint32_t tasks, struct span span);

/* What is on those nodes during `span`, in words: `reservation keep.1, job 7 and 3 more`, or "". */
const char *task_supply_obstacles(const struct task_supply *supply, const GPtrArray *nodes,
                                  struct span span);
