#include "sched/reservations/standing.h"

#include "sched/config/config.h"
#include "sched/reservations/counted.h"
#include "sched/reservations/holdings.h"
#include "sched/reservations/records.h"
#include "sched/reservations/vacancy.h"
#include "sched/text/hostlist.h"

/* Placing a counted reservation looks at every node. In a cluster larger than this, nodes that come
 * and go cause at most one placing a second. */
#define PROMPT_NODES_MAX 256

static Waka__Window window_of(const struct standing_reservation *definition, int64_t since_s)
{
    Waka__Window window = WAKA__WINDOW__INIT;
    window.start_s = since_s;
    if (definition->period == PERIOD_INFINITY)
        return window;
    bool daily = definition->period == PERIOD_DAY;
    window.period = daily ? WAKA__WINDOW__PERIOD__PERIOD_DAY : WAKA__WINDOW__PERIOD__PERIOD_WEEK;
    window.opens_s = definition->start_s;
    window.closes_s = definition->end_s;
    window.days = daily ? definition->days : 0;
    return window;
}

static Waka__Selection selection_of(const struct standing_reservation *definition)
{
    Waka__Selection selection = WAKA__SELECTION__INIT;
    selection.hosts = definition->hosts ? (char *)hostlist_text(definition->hosts) : "";
    selection.features = (char **)definition->features;
    selection.n_features = definition->features ? g_strv_length(selection.features) : 0;
    selection.partition = (char *)definition->partition ?: "";
    selection.task = definition->task;
    selection.task_count = (uint32_t)MIN(definition->task_count, INT32_MAX);
    selection.tasks_per_node = (uint32_t)MIN(definition->tasks_per_node, INT32_MAX);
    return selection;
}

static void place(struct draft *draft, const struct standing_reservation *definition,
                  const char *cause)
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__Reservation *before = standing_record(draft->model, definition->name);
    Waka__Window window =
        window_of(definition, before ? before->window->start_s : draft->moment.now_s);
    Waka__Selection selection = selection_of(definition);
    struct selector selector = selector_of(draft->model->config, &selection, definition->hosts);

    Waka__Reservation reservation = WAKA__RESERVATION__INIT;
    reservation.id =
        before ? before->id : reservation_new_id(arena, draft->model, definition->name);
    reservation.name = (char *)definition->name;
    reservation.standing = true;
    reservation.follows_nodes = definition->hosts && !selection.task_count && selector.on_nodes;
    reservation.window = &window;
    reservation.acl = definition->acl;
    reservation.owner = definition->owner;
    reservation.flags = definition->flags;
    reservation.selection = &selection;
    if (!reservation.follows_nodes)
        counted_place(arena, draft->model, draft->moment, &selector, before, &reservation);
    reservation_put(draft, &reservation, cause);
}

/* Those with the least choice go first, so that the others can keep clear of them. */
static int freedom_of(const struct standing_reservation *definition)
{
    return !definition->hosts ? 2 : definition->task_count != 0;
}

void reservations_reconcile(struct draft *draft, const char *cause)
{
    const struct config *config = draft->model->config;
    for_each_reservation (reservation, draft->model)
        if (reservation->standing && !standing_definition(config, reservation->name))
            reservation_retire(draft, reservation, cause);
    for (int freedom = 0; freedom <= 2; freedom++)
        for (unsigned i = 0; i < config->standing->len; i++)
            if (freedom_of(config->standing->pdata[i]) == freedom)
                place(draft, config->standing->pdata[i], cause);
    reservations_top_up(draft, cause);
}

static void place_again(struct draft *draft, const Waka__Reservation *reservation,
                        const char *cause)
{
    const struct standing_reservation *definition =
        standing_definition(draft->model->config, reservation->name);
    if (definition)
        place(draft, definition, cause);
}

void reservations_top_up(struct draft *draft, const char *cause)
{
    for_each_reservation (reservation, draft->model)
        if (reservation->tasks_short)
            place_again(draft, reservation, cause);
}

/* Following the nodes */

static int compare_to_share(const void *name, const void *element)
{
    const Waka__Share *share = *(const Waka__Share *const *)element;
    return share_is_global(share) ? -1 : node_name_compare(name, share->node);
}

static bool lists(const Waka__Reservation *reservation, const char *node_name)
{
    return reservation->n_shares && bsearch(node_name, reservation->shares, reservation->n_shares,
                                            sizeof(Waka__Share *), compare_to_share);
}

static void place_soon(struct draft *draft, const Waka__Reservation *reservation, const char *cause)
{
    Waka__ReservationHistory history = reservation_history(draft->model, reservation->id);
    if (draft->model->nodes->len <= PROMPT_NODES_MAX) {
        place_again(draft, reservation, cause);
    } else if (!*history.waiting_cause) {
        history.waiting_cause = (char *)cause;
        draft_put(draft, KEY(RESERVATION_HISTORY, 0, reservation->id), &history);
    }
}

static void follow(struct draft *draft, const Waka__Reservation *reservation, const char *name,
                   const char *cause)
{
    const struct config *config = draft->model->config;
    const struct standing_reservation *definition = standing_definition(config, reservation->name);
    if (!definition)
        return;
    struct selector selector = selector_of(config, reservation->selection, definition->hosts);
    const struct node *node = model_node(draft->model, name);
    bool listed = definition->hosts && hostlist_matches(definition->hosts, name);
    bool usable = node && selector_suits(&selector, node) && selector_fit_empty(&selector, node);

    if (reservation->follows_nodes && listed) {
        g_autofree char *effect = g_strdup_printf("%s %s", usable ? "covers" : "leaves out", name);
        reservation_note(draft, reservation->id, cause, effect);
    } else if (lists(reservation, name) ||
               (usable && (reservation->tasks_short || (listed && reservation->tasks_elsewhere)))) {
        place_soon(draft, reservation, cause);
    }
}

void reservations_follow_node(struct draft *draft, const char *node_name, const char *cause)
{
    for_each_reservation (reservation, draft->model)
        if (reservation->standing)
            follow(draft, reservation, node_name, cause);
}

int64_t standing_due_s(const struct model *model, const Waka__Reservation *reservation)
{
    if (reservation->follows_nodes)
        return NEVER_S;
    Waka__ReservationHistory history = reservation_history(model, reservation->id);
    GTreeNode *last = g_tree_node_last(model->completed);
    bool freed = reservation->tasks_short && counted_avoidance(reservation) & AVOID_JOBS && last &&
                 ((const struct job *)g_tree_node_value(last))->status->ended_s >= history.placed_s;
    return freed || *history.waiting_cause ? history.placed_s + 1 : NEVER_S;
}

void standing_catch_up(struct draft *draft, const Waka__Reservation *reservation)
{
    Waka__ReservationHistory history = reservation_history(draft->model, reservation->id);
    const char *cause = *history.waiting_cause ? history.waiting_cause : "a job ended";
    history.waiting_cause = "";
    history.placed_s = draft->moment.now_s;
    draft_put(draft, KEY(RESERVATION_HISTORY, 0, reservation->id), &history);
    place_again(draft, reservation, cause);
}
