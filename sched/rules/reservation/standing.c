#include "sched/rules/reservation/standing.h"

#include "proto/base/compare.h"
#include "sched/config/config.h"
#include "sched/model/held_resources.h"
#include "sched/rules/reservation/records.h"
#include "sched/rules/reservation/task_supply.h"
#include "sched/text/hostlist.h"

/* Placing a counted reservation looks at every node. In a cluster larger than this, nodes that come
 * and go cause at most one placing a second. */
#define PROMPT_NODES_MAX 256

/* To try a pattern on one node, and name the node in a history. */
#define STEPS_PER_MATCH 16

static Waka__Window window_of(const struct standing_reservation *definition, int64_t since_s)
{
    Waka__Window window = WAKA__WINDOW__INIT;
    window.start_s = since_s;
    if (definition->period == PERIOD_INFINITY)
        return window;
    bool daily = definition->period == PERIOD_DAY;
    window.period = daily ? PERIOD(DAY) : PERIOD(WEEK);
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

static void place_later(struct draft *draft, const char *id, const char *cause)
{
    Waka__ReservationHistory history = reservation_history(draft->model, id);
    if (*history.waiting_cause)
        return;
    history.waiting_cause = (char *)cause;
    draft_put(draft, KEY(RESERVATION_HISTORY, 0, id), &history);
}

static void charge_for_matching(struct draft *draft, const struct hostlist *hosts)
{
    unsigned nodes = draft->model->nodes->len;
    g_auto(GStrv) names = draft->placing_steps_left > 0 ? hostlist_names(hosts, nodes) : NULL;
    draft->placing_steps_left -= STEPS_PER_MATCH * (int64_t)(names ? g_strv_length(names) : nodes);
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
    bool is_placed = reservation.follows_nodes ||
                     standing_count_place(arena, draft, &selector, before, &reservation);
    reservation_put(draft, &reservation, cause);
    if (reservation.follows_nodes)
        charge_for_matching(draft, definition->hosts);
    if (!is_placed)
        place_later(draft, reservation.id, cause);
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
    reservations_trim_histories(draft);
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
    if (draft->placing_steps_left <= 0)
        place_later(draft, reservation->id, cause);
    else if (definition)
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
    if (draft->model->nodes->len <= PROMPT_NODES_MAX)
        place_again(draft, reservation, cause);
    else
        place_later(draft, reservation->id, cause);
}

static void follow(struct draft *draft, const Waka__Reservation *reservation, const char *name,
                   const char *cause)
{
    const struct config *config = draft->model->config;
    const struct standing_reservation *definition = standing_definition(config, reservation->name);
    if (reservation->standing && !definition)
        return;
    const struct hostlist *hosts = reservation->standing ? definition->hosts : NULL;
    struct selector selector = selector_of(config, reservation->selection, hosts);
    const struct node *node = model_node(draft->model, name);
    bool listed = !reservation->standing || (hosts && hostlist_matches(hosts, name));
    bool usable = node && selector_suits(&selector, node) && selector_fit_empty(&selector, node);

    if (reservation->follows_nodes && listed) {
        g_autofree char *effect = g_strdup_printf("%s %s", usable ? "covers" : "leaves out", name);
        reservation_note(draft, reservation->id, cause, effect);
    } else if (lists(reservation, name) ||
               (usable && (reservation->tasks_short || (listed && reservation->tasks_elsewhere)))) {
        place_soon(draft, reservation, cause);
    }
}

void reservations_follow_node(struct draft *draft, const char *node_name, bool is_new_shape,
                              const char *cause)
{
    for_each_reservation (reservation, draft->model)
        if (reservation->follows_nodes ? is_new_shape : reservation->standing)
            follow(draft, reservation, node_name, cause);
}

/* Catching up */

struct laggard {
    int64_t due_s; /* First, for sorting. */
    const Waka__Reservation *reservation;
};

/* Returns when the first is to be placed again, and adds to `due`, if that is not NULL, those whose
 * time has come. None is due twice in one second, nor in a second in which another was placed. */
static int64_t find_laggards(const struct model *model, int64_t now_s, GArray *due)
{
    GTreeNode *last = g_tree_node_last(model->completed);
    const struct job *last_ended = last ? g_tree_node_value(last) : NULL;
    int64_t first_s = NEVER_S, not_before_s = 0;
    for_each_reservation (reservation, model) {
        if (!reservation->standing || reservation->follows_nodes)
            continue;
        Waka__ReservationHistory history = reservation_history(model, reservation->id);
        if (history.placed_s == now_s)
            not_before_s = now_s + 1;
        bool freed = reservation->tasks_short &&
                     standing_count_avoidance(reservation) & AVOID_JOBS && last_ended &&
                     last_ended->status->ended_s >= history.placed_s;
        if (!freed && !*history.waiting_cause)
            continue;
        struct laggard laggard = {history.placed_s > now_s ? 1 : history.placed_s + 1, reservation};
        first_s = MIN(first_s, laggard.due_s);
        if (due && laggard.due_s <= now_s)
            g_array_append_val(due, laggard);
    }
    return MAX(first_s, not_before_s);
}

int64_t standing_due_s(const struct model *model, int64_t now_s)
{
    return find_laggards(model, now_s, NULL);
}

static void catch_up(struct draft *draft, const Waka__Reservation *reservation)
{
    Waka__ReservationHistory history = reservation_history(draft->model, reservation->id);
    const char *cause = *history.waiting_cause ? history.waiting_cause : "a job ended";
    history.waiting_cause = "";
    history.placed_s = draft->moment.now_s;
    draft_put(draft, KEY(RESERVATION_HISTORY, 0, reservation->id), &history);
    place_again(draft, reservation, cause);
}

void standing_catch_up(struct draft *draft)
{
    g_autoptr(GArray) due = g_array_new(FALSE, FALSE, sizeof(struct laggard));
    if (find_laggards(draft->model, draft->moment.now_s, due) > draft->moment.now_s)
        return;
    g_array_sort(due, compare_int64);
    for (unsigned i = 0; i < due->len && !draft_is_full(draft) && draft->placing_steps_left > 0;
         i++)
        catch_up(draft, g_array_index(due, struct laggard, i).reservation);
}
