/* Changing an administrative reservation's window, hosts or ACL. */
#include "sched/model/held_resources.h"
#include "sched/rules/reservation/checks.h"
#include "sched/rules/reservation/records.h"
#include "sched/rules/reservation/rules.h"
#include "sched/rules/reservation/selection_result.h"
#include "sched/rules/reservation/standing.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

#define EDIT(edit) WAKA__MODIFY_RESERVATION__EDIT__EDIT_##edit

static bool is_shift(int64_t shift_s)
{
    return shift_s > -DURATION_INFINITE_S && shift_s < DURATION_INFINITE_S;
}

/* A new start alone leaves the end where it is. */
static bool edit_window(const struct call *call, const Waka__ModifyReservation *request,
                        Waka__Window *window, GError **error)
{
    static const Waka__Timing unchanged = WAKA__TIMING__INIT;
    const Waka__Timing *timing = request->timing ?: &unchanged;
    if (!check_timing(timing, error))
        return false;
    if (!is_shift(request->start_shift_s) || !is_shift(request->end_shift_s))
        return fail(error, INVALID, "a start or an end can be moved only by a finite time");

    int64_t old_start_s = window->start_s;
    int64_t start_s = timing->starts_now ? call->moment.now_s : timing->start_s ?: old_start_s;
    window->start_s = start_s + request->start_shift_s;
    if (timing->duration_s)
        window->end_s =
            timing->duration_s < DURATION_INFINITE_S ? window->start_s + timing->duration_s : 0;
    window->end_s = timing->end_s ?: window->end_s;
    if (request->end_shift_s && !window->end_s)
        return fail(error, INVALID, "it has no end to move");
    if (request->end_shift_s)
        window->end_s = MAX(window->end_s + request->end_shift_s, 1);
    if (window->start_s != old_start_s)
        window->start_s = MAX(window->start_s, call->moment.now_s);
    return check_window(call, window, error);
}

static struct selection_result selection_result_held(const struct call *call,
                                                     const struct selector *selector,
                                                     const Waka__Reservation *reservation)
{
    struct selection_result held =
        selection_result_of(call->arena, call->model, selector, INT32_MAX);
    for (size_t i = 0; i < reservation->n_shares; i++) {
        const struct node *node = model_node(call->model, reservation->shares[i]->node);
        if (node)
            selection_result_take(&held, node, selector_tasks_in(selector, reservation->shares[i]));
    }
    return held;
}

/* Only ALL covers nodes that join later. */
static void note_following(struct call *call, const Waka__ModifyReservation *request,
                           const struct hostlist *hosts, Waka__Reservation *reservation)
{
    const Waka__Selection *selection = reservation->selection;
    bool followed = reservation->follows_nodes;
    bool takes_any = !selection->task_count && !selection->n_features && !*selection->partition &&
                     !*reservation->allowance;
    bool stays_whole = followed && request->hosts_edit == EDIT(ADD) && takes_any;
    bool becomes_whole = hostlist_is_all(hosts) && takes_any && model_has_format(call->model, 2);
    reservation->follows_nodes = stays_whole || becomes_whole;
    if (followed && !reservation->follows_nodes)
        call_warn(call, "%s no longer covers nodes that join later", reservation->id);
}

static bool edit_hosts(struct call *call, const Waka__ModifyReservation *request,
                       Waka__Reservation *reservation, GError **error)
{
    const struct hostlist *hosts = check_hosts(call, request->hosts, error);
    if (!hosts)
        return false;
    struct selector selector = selector_of(call->model->config, reservation->selection, NULL);
    if (selector.on_global)
        return fail(error, INVALID,
                    "the hosts of a reservation that holds tokens cannot be changed");

    struct selection_result held = selection_result_held(call, &selector, reservation);
    struct selection_result edited =
        selection_result_of(call->arena, call->model, &selector, INT32_MAX);
    bool matched = false;
    for (unsigned i = 0; i < call->model->nodes->len; i++) {
        const struct node *node = model_node_at(call->model, i);
        bool named = hostlist_matches(hosts, node->name);
        matched |= named;
        if (named && request->hosts_edit != EDIT(REMOVE))
            selection_result_take(&edited, node,
                                  held.tasks[i] ?: selector_fit_empty(&selector, node));
        else if (!named && request->hosts_edit != EDIT(SET))
            selection_result_take(&edited, node, held.tasks[i]);
    }
    if (!matched)
        return fail(error, NOT_FOUND, "no node matches %s", request->hosts);
    selection_result_write(&edited, reservation);
    note_following(call, request, hosts, reservation);
    return edited.total ||
           fail(error, REFUSED, "%s would be empty; release it instead", reservation->id);
}

static bool is_displaced(const Waka__AclEntry *entry, const Waka__ModifyReservation *request)
{
    for (size_t i = 0; i < request->acl->n_entries; i++) {
        const Waka__AclEntry *given = request->acl->entries[i];
        bool same = g_str_equal(given->name, entry->name) && given->number == entry->number;
        if (given->type == entry->type && (same || request->acl_edit == EDIT(SET)))
            return true;
    }
    return false;
}

static bool edit_acl(const struct call *call, const Waka__ModifyReservation *request,
                     Waka__Reservation *reservation, GError **error)
{
    if (!request->acl)
        return fail(error, INVALID, "the ACL entries are missing");
    if (!check_acl(request->acl, error))
        return false;
    const Waka__Acl *old = reservation->acl;
    size_t old_count = old ? old->n_entries : 0;
    Waka__Acl *acl = arena_message(call->arena, waka__acl);
    for (size_t i = 0; i < old_count; i++)
        if (!is_displaced(old->entries[i], request))
            arena_append(call->arena, acl, entries, old->entries[i]);
    if (request->acl_edit == EDIT(REMOVE) && acl->n_entries == old_count)
        return fail(error, NOT_FOUND, "the ACL of %s has no such entry", reservation->id);
    for (size_t i = 0; request->acl_edit != EDIT(REMOVE) && i < request->acl->n_entries; i++)
        arena_append(call->arena, acl, entries, request->acl->entries[i]);
    reservation->acl = acl;
    return check_acl(acl, error);
}

/* One that was placed on free resources may grow only onto free ones. */
static bool check_growth(struct call *call, const Waka__Reservation *before,
                         const Waka__Reservation *after, GError **error)
{
    Waka__ModifyReservation__Edit edit = call->request->reservation->modify->hosts_edit;
    bool hosts_added = edit == EDIT(SET) || edit == EDIT(ADD);
    bool grows = hosts_added || after->window->start_s < before->window->start_s ||
                 window_span(after->window).end_s > window_span(before->window).end_s;
    if (!grows)
        return true;
    unsigned avoidance =
        task_supply_avoidance(after->flags, task_supply_usual_avoidance(after)) & ~AVOID_INSIDERS;
    const char *obstacles = check_obstacles(call, after, avoidance);
    if (*obstacles)
        return fail(error, REFUSED, "%s cannot grow so; in the way: %s", after->id, obstacles);
    check_overlap(call, after);
    return true;
}

bool reservation_modify(struct call *call, GError **error)
{
    const Waka__ModifyReservation *request = call->request->reservation->modify;
    const Waka__Reservation *before = reservation_find(call->model, request->id, error);
    if (!before || !check_not_standing(before, error))
        return false;
    if ((unsigned)request->hosts_edit > EDIT(REMOVE) || (unsigned)request->acl_edit > EDIT(REMOVE))
        return fail(error, UNSUPPORTED, "this server does not know that kind of edit");

    Waka__Window window = *before->window;
    Waka__Reservation after = *before;
    after.window = &window;
    struct shares held = reservation_shares(call->model, before, call->arena);
    after.n_shares = held.count;
    after.shares = held.items;
    if (!edit_window(call, request, &window, error) ||
        (request->hosts_edit && !edit_hosts(call, request, &after, error)) ||
        (request->acl_edit && !edit_acl(call, request, &after, error)) ||
        !check_growth(call, before, &after, error))
        return false;

    reservation_put(call->draft, &after, "changed on request");
    reservations_top_up(call->draft, arena_printf(call->arena, "%s was changed", after.id));
    oneof_set(call->reply->reservation, modify,
              reservation_view(call, reservation_find(call->model, after.id, NULL)));
    return true;
}
