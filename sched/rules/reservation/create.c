/* Making an administrative reservation. Its nodes are chosen here, once, unless it is of ALL. */

#include "proto/base/idioms.h"
#include "sched/config/acl.h"
#include "sched/rules/reservation/checks.h"
#include "sched/rules/reservation/describe.h"
#include "sched/rules/reservation/records.h"
#include "sched/rules/reservation/rules.h"
#include "sched/rules/reservation/selection_result.h"
#include "sched/rules/reservation/user_limits.h"
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

enum {
    RESERVATIONS_MAX = 4096,
    FEATURES_MAX = 64,
    KNOWN_FLAGS = 2 * RESERVATION_FLAG(FORCE) - 1,
};

struct creation {
    struct call *call;
    const Waka__CreateReservation *request;
    Waka__Reservation *reservation;
    bool for_user; /* Who is no administrator. */
    bool floats;   /* It starts when its resources are first free. */

    struct selector selector;
    GPtrArray *nodes; /* That it may use. */
    uint32_t tasks;   /* That it needs. */
};

static bool is_name(const char *name)
{
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.");
    return length && length <= RESERVATION_NAME_BYTES_MAX && !name[length] && *name != '-';
}

static char *default_name(const Waka__Acl *acl)
{
    const Waka__AclEntry *first = acl && acl->n_entries ? acl->entries[0] : NULL;
    return first && !first->denies && is_name(first->name) ? first->name : "SYSTEM";
}

static bool check_selection(const Waka__Selection *selection, GError **error)
{
    if (!selection || (!*selection->hosts && !selection->task_count))
        return fail(error, INVALID, "a reservation needs hosts or a number of tasks");
    if (selection->task_count > INT32_MAX || selection->n_features > FEATURES_MAX)
        return fail(error, INVALID, "a reservation may ask for at most %d tasks and %d features",
                    INT32_MAX, FEATURES_MAX);
    if (selection->task_count % MAX(selection->tasks_per_node, 1))
        return fail(error, INVALID, "the number of tasks is no multiple of the tasks per node");
    return !selection->task || task_check(selection->task, error);
}

static bool check_request(const struct model *model, const Waka__CreateReservation *request,
                          GError **error)
{
    unsigned count = 0;
    for_each_reservation (other, model)
        count++;
    if (count >= RESERVATIONS_MAX)
        return fail(error, REFUSED, "a cluster may have at most %d reservations", RESERVATIONS_MAX);
    if (*request->name && !is_name(request->name))
        return fail(error, INVALID,
                    "a reservation's name is 1 to %d letters, digits, '_', '-' or '.'",
                    RESERVATION_NAME_BYTES_MAX);
    if (request->flags & ~KNOWN_FLAGS)
        return fail(error, UNSUPPORTED, "this server does not know one of those flags");
    if (request->flags & RESERVATION_FLAG(OWNERPREEMPT) && !request->owner)
        return fail(error, INVALID, "OWNERPREEMPT needs an owner");
    return check_selection(request->selection, error) && check_acl(request->acl, error) &&
           (!request->owner || acl_check_entry(request->owner, error)) &&
           (!request->timing || check_timing(request->timing, error));
}

static bool set_window(struct creation *creation, GError **error)
{
    static const Waka__Timing from_now_on = WAKA__TIMING__INIT;
    const Waka__Timing *timing = creation->request->timing ?: &from_now_on;
    Waka__Window *window = creation->reservation->window;
    int64_t now_s = creation->call->moment.now_s;
    bool timed = timing->duration_s && timing->duration_s < DURATION_INFINITE_S;

    creation->floats =
        timing->duration_s && !timing->start_s && !timing->starts_now && !timing->end_s;
    window->start_s = timing->start_s
                          ?: timed && timing->end_s ? timing->end_s - timing->duration_s
                                                    : now_s;
    window->end_s = timing->end_s ?: timed ? window->start_s + timing->duration_s : 0;
    if (!check_window(creation->call, window, error))
        return false;
    window->start_s = MAX(window->start_s, now_s);
    return true;
}

/* Named hosts are taken whatever their state; a count is of tasks that can be used. */
static uint64_t find_nodes(struct creation *creation)
{
    const struct model *model = creation->call->model;
    bool any_state =
        !(creation->reservation->selection->task_count || creation->for_user) ||
        creation->reservation->flags & (RESERVATION_FLAG(IGNSTATE) | RESERVATION_FLAG(FORCE));
    uint64_t tasks = 0;
    creation->nodes = arena_list(creation->call->arena);
    for (unsigned i = 0; creation->selector.on_nodes && i < model->nodes->len; i++) {
        const struct node *node = model_node_at(model, i);
        uint32_t fit = selector_fit_empty(&creation->selector, node);
        if (fit && (any_state || node_in_service(node)) &&
            selector_matches(&creation->selector, node)) {
            g_ptr_array_add(creation->nodes, (void *)node);
            tasks += fit;
        }
    }
    return creation->selector.on_nodes ? MIN(tasks, INT32_MAX) : INT32_MAX;
}

static bool measure(struct creation *creation, GError **error)
{
    const Waka__Selection *selection = creation->reservation->selection;
    const struct hostlist *hosts = NULL;
    if (*selection->hosts && !(hosts = check_hosts(creation->call, selection->hosts, error)))
        return false;
    creation->selector = selector_of(creation->call->model->config, selection, hosts);
    uint64_t on_nodes = find_nodes(creation);
    uint32_t on_global =
        creation->selector.on_global ? selector_fit_empty(&creation->selector, NULL) : INT32_MAX;
    uint32_t possible = (uint32_t)MIN(on_nodes, on_global);
    creation->tasks = selection->task_count ?: possible;
    if (possible && creation->tasks <= possible)
        return true;

    g_autofree char *asked = selection_describe(selection);
    if (!possible)
        return fail(error, REFUSED, "nothing in service fits %s", asked);
    return fail(error, REFUSED,
                "cannot select %u tasks for reservation: even when idle, what is in service holds "
                "only %u with %s",
                creation->tasks, possible, asked);
}

static bool refuse_for_now(const struct creation *creation, const struct task_supply *supply,
                           int64_t earliest_s, GError **error)
{
    struct moment moment = creation->call->moment;
    struct span span = window_span(creation->reservation->window);
    /* If waiting never helps, what is in the way may lie anywhere ahead. */
    if (creation->floats)
        span.end_s = NEVER_S;
    const char *obstacles = task_supply_obstacles(supply, creation->nodes, span);
    if (earliest_s == NEVER_S)
        return fail(error, REFUSED,
                    "cannot select %u tasks for reservation at any time; in the way: %s%s",
                    creation->tasks, obstacles,
                    creation->floats && !task_supply_usual_avoidance(creation->reservation) &&
                            !creation->for_user
                        ? ". With a start, such as -s now, it is laid on top"
                        : "");
    g_autofree char *wait = duration_format(earliest_s - moment.now_s);
    g_autofree char *date = date_format(earliest_s, moment.zone);
    return fail(error, REFUSED,
                "cannot select %u tasks for reservation for %s; in the way: %s. The earliest start "
                "is %s",
                creation->tasks, wait, obstacles, date);
}

static void choose_tasks(const struct creation *creation, const struct task_supply *supply)
{
    struct call *call = creation->call;
    Waka__Reservation *reservation = creation->reservation;
    uint32_t wanted = creation->tasks;
    if (creation->request->at_least)
        wanted = creation->selector.on_global ? task_supply_on(supply, NULL, reservation->window)
                                              : INT32_MAX;
    struct selection_result result =
        selection_result_of(call->arena, call->model, &creation->selector, wanted);
    selection_result_gather(&result, creation->nodes, supply, reservation->window);
    selection_result_write(&result, reservation);
}

static bool place(struct creation *creation, GError **error)
{
    struct call *call = creation->call;
    Waka__Reservation *reservation = creation->reservation;
    unsigned usual = creation->floats || creation->for_user
                         ? AVOID_RESERVATIONS | AVOID_JOBS
                         : task_supply_usual_avoidance(reservation);
    const struct task_supply *supply =
        task_supply_new(call->arena, call->model, call->moment, &creation->selector, reservation,
                        task_supply_avoidance(reservation->flags, usual));
    Waka__Window *window = reservation->window;
    int64_t start_s =
        task_supply_earliest_s(supply, creation->nodes, creation->tasks, window_span(window));
    if (start_s == NEVER_S || (start_s > window->start_s && !creation->floats))
        return refuse_for_now(creation, supply, start_s, error);
    window->end_s += window->end_s ? start_s - window->start_s : 0;
    window->start_s = start_s;
    choose_tasks(creation, supply);
    return reservation->n_shares ||
           fail(error, REFUSED, "too few tokens are declared to go with the tasks of one node");
}

/* A maintenance window must also bind the nodes that join before it opens. The nodes with a feature
 * are a chosen set, like those of a host list. */
static void follow_if_all(const struct creation *creation)
{
    const Waka__Selection *selection = creation->reservation->selection;
    if (creation->for_user || selection->task_count || selection->n_features ||
        !creation->selector.on_nodes || !hostlist_is_all(creation->selector.hosts))
        return;
    creation->reservation->follows_nodes = model_has_format(creation->call->model, 2);
    if (!creation->reservation->follows_nodes)
        call_warn(creation->call,
                  "until the upgrade is finalized, ALL leaves out nodes that join later");
}

bool reservation_create(struct call *call, GError **error)
{
    const Waka__CreateReservation *request = call->request->reservation->create;
    Waka__Window window = WAKA__WINDOW__INIT;
    Waka__Reservation reservation = WAKA__RESERVATION__INIT;
    reservation.window = &window;
    reservation.acl = request->acl;
    reservation.owner = request->owner;
    reservation.flags = request->flags;
    reservation.selection = request->selection;
    reservation.creator = call->caller->user;

    struct creation creation = {call, request, &reservation,
                                .for_user = call->level < LEVEL_ADMIN2};
    if (!check_request(call->model, request, error) || !set_window(&creation, error) ||
        (creation.for_user && !user_limits_admit(call, &reservation, error)))
        return false;
    reservation.name = *request->name ? request->name : default_name(reservation.acl);
    reservation.id = reservation_new_id(call->arena, call->model, reservation.name);
    if (!measure(&creation, error) || !place(&creation, error) ||
        (creation.for_user && !user_limits_charge(call, &reservation, error)))
        return false;

    follow_if_all(&creation);
    check_overlap(call, &reservation);
    reservation_put(call->draft, &reservation, "made on request");
    oneof_set(call->reply->reservation, create,
              reservation_view(call, reservation_find(call->model, reservation.id, NULL)));
    return true;
}
