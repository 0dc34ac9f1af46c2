#include "sched/rules/reservation/checks.h"

#include "proto/base/idioms.h"
#include "sched/config/acl.h"
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"

#define INSTANT_MAX_S INT64_C(32503680000) /* The year 3000. */

bool check_acl(const Waka__Acl *acl, GError **error)
{
    if (acl && acl->n_entries > ACL_ENTRIES_MAX)
        return fail(error, INVALID, "an ACL may have at most %d entries", ACL_ENTRIES_MAX);
    for (size_t i = 0; acl && i < acl->n_entries; i++)
        if (!acl_check_entry(acl->entries[i], error))
            return false;
    return true;
}

bool check_timing(const Waka__Timing *timing, GError **error)
{
    const int64_t parts_s[] = {timing->start_s, timing->end_s, timing->duration_s};
    for (size_t i = 0; i < G_N_ELEMENTS(parts_s); i++)
        if (parts_s[i] < 0 || parts_s[i] > INSTANT_MAX_S)
            return fail(error, INVALID, "a reservation must lie between 1970 and the year 3000");
    if ((timing->start_s || timing->starts_now) && timing->end_s && timing->duration_s)
        return fail(error, INVALID, "give at most two of the start, the end and the duration");
    return true;
}

bool check_window(const struct call *call, const Waka__Window *window, GError **error)
{
    g_autofree char *start = date_format(window->start_s, call->moment.zone);
    g_autofree char *end = date_format(window->end_s, call->moment.zone);
    if (window_span(window).end_s <= call->moment.now_s)
        return fail(error, INVALID, "it would end at %s, which is past", end);
    if (window_span(window).end_s <= window->start_s)
        return fail(error, INVALID, "it would end at %s, which is not after its start at %s", end,
                    start);
    return true;
}

const struct hostlist *check_hosts(const struct call *call, const char *text, GError **error)
{
    return arena_keep(call->arena, hostlist_parse(text, error), (GDestroyNotify)hostlist_free);
}

const char *check_obstacles(const struct call *call, const Waka__Reservation *reservation,
                            unsigned avoidance)
{
    struct selector selector = selector_of(call->model->config, reservation->selection, NULL);
    const struct task_supply *supply =
        task_supply_new(call->arena, call->model, call->moment, &selector, reservation, avoidance);
    GPtrArray *crowded = arena_list(call->arena);
    bool fits = true;
    for (size_t i = 0; i < reservation->n_shares; i++) {
        const Waka__Share *share = reservation->shares[i];
        const struct node *node = model_node(call->model, share->node);
        if ((!node && !share_is_global(share)) ||
            task_supply_on(supply, node, reservation->window) >=
                selector_tasks_in(&selector, share))
            continue;
        fits = false;
        if (node)
            g_ptr_array_add(crowded, (void *)node);
    }
    return fits ? "" : task_supply_obstacles(supply, crowded, window_span(reservation->window));
}

void check_overlap(struct call *call, const Waka__Reservation *reservation)
{
    const char *obstacles =
        check_obstacles(call, reservation, AVOID_RESERVATIONS | AVOID_OUTSIDERS);
    if (*obstacles)
        call_warn(call,
                  "%s overlaps %s; it stops no running job, and where reservations overlap a "
                  "job needs admission to all",
                  reservation->id, obstacles);
}

bool check_not_standing(const Waka__Reservation *reservation, GError **error)
{
    return !reservation->standing ||
           fail(error, WRONG_STATE,
                "%s is a standing reservation: change SRCFG[%s] in the configuration",
                reservation->id, reservation->name);
}
