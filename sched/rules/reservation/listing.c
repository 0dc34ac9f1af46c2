/* Reservations as clients see them. */

#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/held_resources.h"
#include "sched/rules/reservation/rules.h"

enum {
    PAGE_RESERVATIONS_MAX = 256,
    PAGE_SHARES_MAX = 20000,
    OCCURRENCES_MAX = 64,
};

static void add_occurrences(const struct call *call, Waka__ReservationView *view)
{
    const Waka__Reservation *reservation = view->reservation;
    const struct standing_reservation *definition =
        reservation->standing ? standing_definition(call->model->config, reservation->name) : NULL;
    size_t depth = definition ? (size_t)CLAMP(definition->depth, 1, OCCURRENCES_MAX) : 1;
    for (struct span next = {.end_s = call->moment.now_s};
         view->n_occurrences < depth &&
         window_occurrence(reservation->window, next.end_s, call->moment.zone, &next);) {
        Waka__Span *span = arena_add(call->arena, view, occurrences);
        span->start_s = next.start_s;
        span->end_s = next.end_s < NEVER_S ? next.end_s : 0;
    }
}

static void add_totals(const struct call *call, Waka__ReservationView *view)
{
    const Waka__Reservation *reservation = view->reservation;
    struct selector selector = selector_of(call->model->config, reservation->selection, NULL);
    for (size_t i = 0; i < reservation->n_shares; i++) {
        const Waka__Share *share = reservation->shares[i];
        uint32_t tasks = selector_tasks_in(&selector, share);
        arena_append(call->arena, view, share_tasks, tasks);
        if (share_is_global(share)) {
            view->tasks = view->tasks ?: tasks;
            continue;
        }
        view->nodes++;
        view->tasks += tasks;
        view->procs += share->resources->procs;
        const struct node *node = model_node(call->model, share->node);
        if (!node || !node_in_service(node))
            arena_append(call->arena, view, nodes_down, share->node);
    }
}

Waka__ReservationView *reservation_view(const struct call *call,
                                        const Waka__Reservation *reservation)
{
    struct shares shares = reservation_shares(call->model, reservation, call->arena);
    Waka__ReservationView *view = arena_message(call->arena, waka__reservation_view);
    view->reservation = arena_copy(call->arena, reservation);
    view->reservation->n_shares = shares.count;
    view->reservation->shares = shares.items;
    add_occurrences(call, view);
    add_totals(call, view);
    return view;
}

static bool answers_to(const char *id, const char *name)
{
    size_t length = strlen(name);
    return !length || g_str_equal(id, name) ||
           (g_str_has_prefix(id, name) && strrchr(id, '.') == id + length);
}

/* One that has ended is only its history, and is shown only to whoever asks for that by name. */
static Waka__ReservationView *view_of(const struct call *call, const char *id)
{
    const Waka__ListReservations *request = call->request->reservation->list;
    const Waka__Reservation *reservation = model_record(call->model, KEY(RESERVATION, 0, id));
    if (reservation)
        return reservation_view(call, reservation);
    if (!request->with_history || !*request->id)
        return NULL;
    Waka__ReservationView *view = arena_message(call->arena, waka__reservation_view);
    view->reservation = arena_message(call->arena, waka__reservation);
    view->reservation->id = (char *)id;
    return view;
}

/* Every reservation has a history, so that table names them all. */
bool reservation_list(struct call *call, GError **error)
{
    const Waka__ListReservations *request = call->request->reservation->list;
    Waka__ReservationPage *page = call_answer(call, reservation, list);
    size_t shares = 0;
    const void *history;
    for (struct key key = KEY(RESERVATION_HISTORY, 0, request->after_id);
         !*page->next_after_id && (history = model_next(call->model, &key));) {
        Waka__ReservationView *view =
            answers_to(key.name, request->id) ? view_of(call, key.name) : NULL;
        if (!view)
            continue;
        view->history = request->with_history ? (void *)history : NULL;
        arena_append(call->arena, page, reservations, view);
        shares += view->reservation->n_shares;
        if (page->n_reservations == PAGE_RESERVATIONS_MAX || shares >= PAGE_SHARES_MAX)
            page->next_after_id = (char *)key.name;
    }
    if (*request->id && !*request->after_id && !page->n_reservations)
        return fail(error, NOT_FOUND, "there is no reservation '%s'", request->id);
    return true;
}
