#include "sched/rules/config/dry_run.h"

#include "sched/config/acl.h"
#include "sched/config/diff.h"
#include "sched/resource/kinds.h"
#include "sched/rules/config/access_losses.h"
#include "sched/rules/config/versions.h"
#include "sched/rules/queue/forecast.h"
#include "sched/rules/reservation/describe.h"
#include "sched/text/hostlist.h"

#define JOBS_LISTED_MAX 10000

/* One side of the comparison. */
struct reservation_holder {
    const struct model *model;
    const Waka__Reservation *reservation; /* NULL: it does not exist on this side. */
};

struct effects {
    struct arena *arena;
    Waka__ConfigPlan__ReservationEffect *list;
};

#define add_effect(to, ...)                                                                        \
    arena_append((to)->arena, (to)->list, effects, arena_printf((to)->arena, __VA_ARGS__))

/* Resources */

static struct shares shares_of(struct arena *arena, struct reservation_holder holder)
{
    return holder.reservation ? reservation_shares(holder.model, holder.reservation, arena)
                              : (struct shares){0};
}

/* Of all that the shares name. */
static struct resource_kinds kinds_in(struct arena *arena, struct shares shares)
{
    size_t names = 0;
    for (size_t i = 0; i < shares.count; i++)
        names += shares.items[i]->resources->n_gres;
    struct resource_kinds kinds =
        kinds_begin(arena_array(arena, struct resource_kind, KINDS_ROOM(names)));
    for (size_t i = 0; i < shares.count; i++)
        for (size_t j = 0; j < shares.items[i]->resources->n_gres; j++)
            kinds_add(&kinds, shares.items[i]->resources->gres[j]->name,
                      g_str_equal(shares.items[i]->node, GLOBAL_NODE) ? RESOURCE_CLUSTER_WIDE
                                                                      : RESOURCE_ON_NODES);
    kinds_finish(&kinds);
    return kinds;
}

/* Adds to `totals` what `own` has beyond `other`, which may be NULL. False if that is nothing. */
static bool add_excess(const struct resource_kinds *kinds, const Waka__Resources *own,
                       const Waka__Resources *other, int64_t *totals)
{
    g_autofree int32_t *excess = g_new(int32_t, kinds->count);
    g_autofree int32_t *less = g_new0(int32_t, kinds->count);
    kinds_pack(kinds, own, excess);
    if (other)
        kinds_pack(kinds, other, less);
    amount_take(excess, less, kinds->count);
    for (unsigned kind = 0; kind < kinds->count; kind++)
        totals[kind] += excess[kind];
    return !amount_is_zero(excess, kinds->count);
}

/* What one side holds beyond the other, node by node. */
static void describe_excess(struct effects *effects, const char *verb, struct shares shares,
                            struct shares others)
{
    g_autoptr(GHashTable) other_of_node = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < others.count; i++)
        g_hash_table_insert(other_of_node, others.items[i]->node, others.items[i]->resources);
    g_autoptr(Arena) arena = arena_new();
    struct resource_kinds kinds = kinds_in(arena, shares);
    int64_t *totals = arena_array(arena, int64_t, kinds.count);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < shares.count; i++) {
        const Waka__Share *share = shares.items[i];
        if (add_excess(&kinds, share->resources, g_hash_table_lookup(other_of_node, share->node),
                       totals) &&
            !g_str_equal(share->node, GLOBAL_NODE))
            g_ptr_array_add(names, share->node);
    }
    g_autofree char *text = kinds_describe(&kinds, totals);
    g_autofree char *nodes = hostlist_compress((const char **)names->pdata, names->len);
    if (*text)
        add_effect(effects, "%s %s%s%s", verb, text, *nodes ? " on " : "", nodes);
}

/* Terms. Each is text to free. */

static char *format_window(const Waka__Reservation *reservation)
{
    const Waka__Window *window = reservation->window;
    if (!window || window->period == PERIOD(ONCE))
        return g_strdup("always");
    return window_describe_repeats(window, "");
}

static char *format_acl(const Waka__Reservation *reservation)
{
    return acl_format(reservation->acl);
}

static char *format_owner(const Waka__Reservation *reservation)
{
    return reservation->owner ? acl_format_owner(reservation->owner) : g_strdup("");
}

static char *format_flags(const Waka__Reservation *reservation)
{
    return reservation_flags_format(reservation->flags);
}

static char *format_shortfall(const Waka__Reservation *reservation)
{
    return reservation->tasks_short ? g_strdup_printf("%u", reservation->tasks_short)
                                    : g_strdup("");
}

static const struct term {
    const char *name;
    char *(*format)(const Waka__Reservation *reservation);
} terms[] = {{"window", format_window},
             {"ACL", format_acl},
             {"owner", format_owner},
             {"flags", format_flags},
             {"tasks short", format_shortfall}};

static void describe_terms(struct effects *effects, const Waka__Reservation *before,
                           const Waka__Reservation *after)
{
    for (const struct term *term = terms; term < terms + G_N_ELEMENTS(terms); term++) {
        g_autofree char *old = before ? term->format(before) : g_strdup("");
        g_autofree char *new = term->format(after);
        if (!before && *new)
            add_effect(effects, "%s: %s", term->name, new);
        else if (!g_str_equal(old, new))
            add_effect(effects, "%s: %s, was %s", term->name, *new ? new : "none",
                       *old ? old : "none");
    }
}

/* Reservations */

static void compare_reservation(struct arena *arena, Waka__ConfigPlan *plan,
                                struct reservation_holder before, struct reservation_holder after)
{
    struct effects effects = {arena, arena_message(arena, waka__config_plan__reservation_effect)};
    const Waka__Reservation *either = before.reservation ?: after.reservation;
    effects.list->reservation = arena_printf(arena, "%s", either->id);
    if (!before.reservation || !after.reservation)
        add_effect(&effects, "is %s", after.reservation ? "created" : "removed");
    struct shares old = shares_of(arena, before), new = shares_of(arena, after);
    describe_excess(&effects, "gains", new, old);
    describe_excess(&effects, "loses", old, new);
    if (after.reservation)
        describe_terms(&effects, before.reservation, after.reservation);
    if (effects.list->n_effects)
        arena_append(arena, plan, reservations, effects.list);
}

static struct reservation_holder holder_in(const struct model *model, const char *id)
{
    return (struct reservation_holder){model, model_record(model, KEY(RESERVATION, 0, id))};
}

static void compare_reservations(struct arena *arena, Waka__ConfigPlan *plan,
                                 const struct model *before, const struct model *after)
{
    for_each_reservation (old, before)
        compare_reservation(arena, plan, holder_in(before, old->id), holder_in(after, old->id));
    for_each_reservation (new, after)
        if (!holder_in(before, new->id).reservation)
            compare_reservation(arena, plan, holder_in(before, new->id), holder_in(after, new->id));
}

/* Jobs */

static void compare_starts(struct arena *arena, Waka__ConfigPlan *plan, const struct job *job,
                           int64_t before_s, int64_t after_s)
{
    if (before_s == after_s) {
        plan->unchanged++;
        return;
    }
    if (!after_s)
        plan->never++;
    else if (!before_s || after_s < before_s)
        plan->earlier++;
    else
        plan->later++;
    if (plan->n_jobs == JOBS_LISTED_MAX)
        return;
    Waka__ConfigPlan__JobEffect *effect = arena_add(arena, plan, jobs);
    effect->id = job->id;
    effect->name = job->spec->name;
    effect->user = job->spec->user;
    effect->before_s = before_s;
    effect->after_s = after_s;
}

static void compare_jobs(struct arena *arena, Waka__ConfigPlan *plan, const struct model *before,
                         const struct model *after, struct moment moment)
{
    g_autoptr(GTimeZone) zone = config_zone(after, moment.zone);
    g_autoptr(Forecast) old = forecast_new(before, moment, 0);
    g_autoptr(Forecast) new = forecast_new(after, (struct moment){moment.now_s, zone}, 0);
    for_each_job (job, before->queued) {
        int64_t before_s = forecast_start_s(old, job->id);
        int64_t after_s = forecast_start_s(new, job->id);
        if (before_s && after_s)
            compare_starts(arena, plan, job, before_s < NEVER_S ? before_s : 0,
                           after_s < NEVER_S ? after_s : 0);
        else
            plan->unknown++;
    }
}

/* Placing many reservations is spread over several entries. A plan shows the outcome of these. */
#define ENTRIES_REHEARSED 32

Waka__ConfigPlan *config_rehearse(struct arena *arena, const struct model *model,
                                  struct moment moment, const Waka__ConfigVersion *version)
{
    g_autoptr(Model) changed = model_copy(model);
    struct draft *draft = draft_new(changed, moment, (struct blob_reader){0});
    draft->placing_steps_left *= ENTRIES_REHEARSED;
    config_put_version(draft, version);
    draft_keep(draft);

    Waka__ConfigPlan *plan = arena_message(arena, waka__config_plan);
    plan->diff = arena_keep(arena, config_diff(config_version(model, 0), version), g_free);
    compare_reservations(arena, plan, model, changed);
    access_losses_add(arena, plan, model, changed, moment.now_s);
    compare_jobs(arena, plan, model, changed, moment);
    return plan;
}
