/* A reservation keeps the nodes that it has, and looks for more only while it is short of tasks. It
 * takes them in this order: what it had on its listed hosts; more on those; what it had elsewhere;
 * listed hosts that it once replaced; other nodes; and last what it had on nodes that are lost, so
 * that it gets those back if they return.
 *
 * Example: HOSTLIST=n1,n2 TASKCOUNT=2. n2 is lost, so n7 takes its place and n2 is noted as
 * replaced. When n2 returns, the reservation keeps n7. If n7 is then lost, it takes n2 again. */
#include "sched/rules/reservation/standing.h"

#include "proto/base/idioms.h"
#include "sched/config/acl.h"
#include "sched/config/config.h"
#include "sched/model/held_resources.h"
#include "sched/rules/reservation/selection_result.h"
#include "sched/text/hostlist.h"

/* It prefers what is free of everything, then what is free of reservations, as far as it has to. */
static const unsigned preferences[] = {AVOID_RESERVATIONS | AVOID_OUTSIDERS, AVOID_RESERVATIONS,
                                       AVOID_OUTSIDERS, 0};

/* What each costs, in the steps of draft.h. */
enum {
    STEPS_PER_NODE = 8,
    STEPS_PER_CLAIM = 16,
};

struct count_placement {
    struct selection_result result;
    struct moment moment;
    const Waka__Reservation *reservation;
    uint32_t *tasks_before; /* By node. */
    bool *replaced;         /* By node. */
    const struct task_supply *supplies[G_N_ELEMENTS(preferences)];
    int64_t *steps_left;
    bool may_search, is_unfinished;
};

unsigned standing_count_avoidance(const Waka__Reservation *reservation)
{
    bool anywhere = !*reservation->selection->hosts;
    bool dedicated = reservation->flags & RESERVATION_FLAG(DEDICATEDRESOURCE);
    return task_supply_avoidance(reservation->flags, anywhere && dedicated ? AVOID_OUTSIDERS : 0);
}

static const struct task_supply *supply_for(struct count_placement *placing, unsigned avoidance)
{
    const struct selection_result *result = &placing->result;
    size_t i = 0;
    while (preferences[i] != avoidance)
        i++;
    if (!placing->supplies[i]) {
        placing->supplies[i] = task_supply_new(result->arena, result->model, placing->moment,
                                               result->selector, placing->reservation, avoidance);
        *placing->steps_left -= task_supply_steps(placing->supplies[i]);
    }
    return placing->supplies[i];
}

/* A placing that has begun to search goes to its end, so each entry gets at least one done. */
static bool begin_search(struct count_placement *placing)
{
    placing->is_unfinished |= !placing->may_search;
    return placing->may_search;
}

static bool is_listed(const struct count_placement *placing, const struct node *node)
{
    const struct hostlist *hosts = placing->result.selector->hosts;
    return !hosts || hostlist_matches(hosts, node->name);
}

/* The kinds of node, in the order in which tasks are put on them. */
enum tier {
    LISTED,
    /* A host that was replaced is not taken back for its own sake: the reservation keeps its nodes.
     */
    REPLACED,
    UNLISTED,
    LOST,
};

static enum tier tier_of(const struct count_placement *placing, const struct node *node)
{
    if (node->record->lost && !(placing->reservation->flags & RESERVATION_FLAG(IGNSTATE)))
        return LOST;
    if (!is_listed(placing, node))
        return UNLISTED;
    return placing->replaced[node->index] && !placing->tasks_before[node->index] ? REPLACED
                                                                                 : LISTED;
}

static void keep(struct count_placement *placing, enum tier tier)
{
    struct selection_result *result = &placing->result;
    for (unsigned i = 0; i < result->model->nodes->len; i++) {
        const struct node *node = model_node_at(result->model, i);
        if (placing->tasks_before[i] && tier_of(placing, node) == tier)
            selection_result_take(result, node, placing->tasks_before[i]);
    }
}

/* By node: the hosts of other counted reservations that have yet to get their own. To take one of
 * those first would leave the two on each other's nodes for good. */
static const bool *prior_claims(const struct count_placement *placing)
{
    const struct model *model = placing->result.model;
    bool *claimed = arena_array(placing->result.arena, bool, model->nodes->len + 1);
    for_each_pointer (const struct standing_reservation, other, model->config->standing) {
        if (!other->hosts || !other->task_count ||
            g_str_equal(other->name, placing->reservation->name))
            continue;
        *placing->steps_left -= STEPS_PER_CLAIM;
        const Waka__Reservation *record = standing_record(model, other->name);
        if (record && !record->tasks_elsewhere &&
            !(record->tasks_short && selector_of(model->config, record->selection, NULL).on_nodes))
            continue;
        g_autoptr(GPtrArray) nodes = model_nodes_in(model, other->hosts);
        for_each_pointer (const struct node, node, nodes)
            claimed[node->index] = true;
        *placing->steps_left -= STEPS_PER_CLAIM + nodes->len;
    }
    return claimed;
}

static void gather(struct count_placement *placing, enum tier tier)
{
    struct selection_result *result = &placing->result;
    if (result->total == result->wanted || !begin_search(placing))
        return;
    *placing->steps_left -= STEPS_PER_NODE * (int64_t)result->model->nodes->len;
    bool any_state = placing->reservation->flags & RESERVATION_FLAG(IGNSTATE);
    const bool *claimed =
        tier == (result->selector->hosts ? UNLISTED : LISTED) ? prior_claims(placing) : NULL;
    GPtrArray *nodes = arena_list(result->arena);
    for (unsigned i = 0; i < result->model->nodes->len; i++) {
        const struct node *node = model_node_at(result->model, i);
        if ((any_state || node_in_service(node)) && selector_suits(result->selector, node) &&
            tier_of(placing, node) == tier && !(claimed && claimed[i]))
            g_ptr_array_add(nodes, (void *)node);
    }
    unsigned required = standing_count_avoidance(placing->reservation);
    for (size_t i = 0; i < G_N_ELEMENTS(preferences); i++)
        if (nodes->len && result->total < result->wanted && (preferences[i] & required) == required)
            selection_result_gather(result, nodes, supply_for(placing, preferences[i]),
                                    placing->reservation->window);
}

/* After an edit, a dedicated reservation keeps only what is still clear of the others. */
static void recall(struct count_placement *placing, const Waka__Reservation *before)
{
    const struct selection_result *result = &placing->result;
    const Waka__Reservation *reservation = placing->reservation;
    bool edited = before->flags != reservation->flags ||
                  !message_equal(before->window, reservation->window) ||
                  !message_equal(before->selection, reservation->selection);
    unsigned avoidance = edited ? standing_count_avoidance(reservation) & AVOID_RESERVATIONS : 0;
    if (avoidance && !begin_search(placing))
        return;
    const struct task_supply *room = supply_for(placing, avoidance);
    struct selector old = selector_of(result->model->config, before->selection, NULL);
    for (size_t i = 0; i < before->n_shares; i++) {
        const struct node *node = model_node(result->model, before->shares[i]->node);
        if (!node || !selector_suits(result->selector, node))
            continue;
        uint32_t held = selector_tasks_in(&old, before->shares[i]);
        uint32_t fit = task_supply_on(room, node, reservation->window);
        placing->tasks_before[node->index] = MIN(held, fit);
    }
    for (size_t i = 0; !edited && i < before->n_replaced_hosts; i++) {
        const struct node *node = model_node(result->model, before->replaced_hosts[i]);
        if (node)
            placing->replaced[node->index] = true;
    }
}

static void note_departures(const struct count_placement *placing, Waka__Reservation *reservation)
{
    const struct selection_result *result = &placing->result;
    for (unsigned i = 0; result->selector->hosts && i < result->model->nodes->len; i++) {
        const struct node *node = model_node_at(result->model, i);
        bool given_up = placing->replaced[i] || (placing->tasks_before[i] && node->record->lost);
        if (!given_up && !result->tasks[i])
            continue;
        if (!is_listed(placing, node))
            reservation->tasks_elsewhere += result->tasks[i];
        else if (given_up && !result->tasks[i])
            arena_append(result->arena, reservation, replaced_hosts, (char *)node->name);
    }
}

/* Tokens are all alike, so keeping them is a matter of not counting lower than before. */
static uint32_t tasks_with_tokens(struct count_placement *placing, const Waka__Reservation *before)
{
    const struct selector *selector = placing->result.selector;
    const Waka__Reservation *reservation = placing->reservation;
    uint32_t tasks =
        begin_search(placing)
            ? task_supply_on(supply_for(placing, standing_count_avoidance(reservation)), NULL,
                             reservation->window)
            : 0;
    const Waka__Share *last =
        before && before->n_shares ? before->shares[before->n_shares - 1] : NULL;
    uint32_t held = last && share_is_global(last) ? selector_tasks_in(selector, last) : 0;
    uint32_t fit = selector_fit_empty(selector, NULL);
    return MIN(MAX(tasks, held), fit);
}

bool standing_count_place(struct arena *arena, struct draft *draft, const struct selector *selector,
                          const Waka__Reservation *before, Waka__Reservation *reservation)
{
    const struct model *model = draft->model;
    struct count_placement placing = {
        .result = {.arena = arena, .model = model, .selector = selector},
        .moment = draft->moment,
        .steps_left = &draft->placing_steps_left,
        .may_search = draft->placing_steps_left > 0,
        .reservation = reservation,
        .tasks_before = arena_array(arena, uint32_t, model->nodes->len + 1),
        .replaced = arena_array(arena, bool, model->nodes->len + 1),
    };
    uint32_t possible = selector->on_global ? tasks_with_tokens(&placing, before) : UINT32_MAX;
    uint32_t asked = reservation->selection->task_count;
    if (!asked && selector->hosts) /* Of tokens alone: the whole pool. */
        asked = possible;
    placing.result = selection_result_of(arena, model, selector, MIN(asked, possible));
    if (before)
        recall(&placing, before);

    keep(&placing, LISTED);
    gather(&placing, LISTED);
    keep(&placing, UNLISTED);
    gather(&placing, REPLACED);
    gather(&placing, UNLISTED);
    reservation->tasks_short = asked - placing.result.total;
    keep(&placing, LOST);

    selection_result_write(&placing.result, reservation);
    note_departures(&placing, reservation);
    return !placing.is_unfinished;
}
