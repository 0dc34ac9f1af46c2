#include "sched/rules/reservation/user_limits.h"

#include <inttypes.h>
#include <math.h>

#include "proto/base/loops.h"
#include "sched/config/acl.h"
#include "sched/config/named_limits.h"
#include "sched/model/held_resources.h"
#include "sched/model/selector.h"
#include "sched/model/window.h"
#include "sched/policy/admit.h"
#include "sched/policy/demand.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

struct grant {
    char *holder; /* Such as `USER:ann`. */
    struct allowance allowance;
};

static void add_grant(const struct call *call, GArray *grants, enum credential_kind kind,
                      const char *name)
{
    g_autofree char *kind_name = g_ascii_strup(credential_kind_name(kind), -1);
    struct grant grant = {arena_printf(call->arena, "%s:%s", kind_name, name),
                          config_credential(call->model->config, kind, name)->allowance};
    if (grant.allowance.count > 0)
        g_array_append_val(grants, grant);
}

/* Whether the caller could submit a job with this account, class or QOS. It must have a line of its
 * own, or each name that a user made up would bring another [DEFAULT] allowance. */
static bool may_use(struct call call, enum credential_kind kind, char *name)
{
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = call.caller->user;
    spec.group = call.caller->group;
    *(kind == CREDENTIAL_ACCOUNT ? &spec.account
      : kind == CREDENTIAL_CLASS ? &spec.queue
                                 : &spec.qos) = name;
    return !g_str_equal(config_credential(call.model->config, kind, name)->name, DEFAULT_NAME) &&
           policy_admit_smallest(&call, &spec, NULL);
}

static void add_grants_of_acl(const struct call *call, GArray *grants, const Waka__Acl *acl)
{
    for (size_t i = 0; acl && i < acl->n_entries; i++) {
        const Waka__AclEntry *entry = acl->entries[i];
        enum credential_kind kind = entry->type == ACL_TYPE(ACCOUNT) ? CREDENTIAL_ACCOUNT
                                    : entry->type == ACL_TYPE(CLASS) ? CREDENTIAL_CLASS
                                    : entry->type == ACL_TYPE(QOS)   ? CREDENTIAL_QOS
                                                                     : CREDENTIAL_KINDS;
        if (kind < CREDENTIAL_KINDS && !entry->denies && !entry->inverted &&
            may_use(*call, kind, entry->name))
            add_grant(call, grants, kind, entry->name);
    }
}

static GArray *grants_of(const struct call *call, const Waka__Reservation *reservation)
{
    GArray *grants = g_array_new(FALSE, FALSE, sizeof(struct grant));
    add_grant(call, grants, CREDENTIAL_USER, call->caller->user);
    add_grant(call, grants, CREDENTIAL_GROUP, call->caller->group);
    for (size_t i = 0; i < call->caller->n_groups; i++)
        add_grant(call, grants, CREDENTIAL_GROUP, call->caller->groups[i]);
    add_grants_of_acl(call, grants, reservation->acl);
    return grants;
}

/* Whatever would let a user act on other people's jobs, or hold what no allowance counts. */
static const char *privilege_in(const struct call *call, const Waka__Reservation *reservation)
{
    if (reservation->flags & ~(RESERVATION_FLAG(BYNAME) | RESERVATION_FLAG(DEDICATEDRESOURCE)))
        return "a reservation flag other than BYNAME";
    if (reservation->owner)
        return "naming a reservation's owner";
    for (size_t i = 0; reservation->acl && i < reservation->acl->n_entries; i++)
        if (reservation->acl->entries[i]->binds)
            return "binding jobs to a reservation with &";
    if (selector_of(call->model->config, reservation->selection, NULL).on_global)
        return "reserving cluster-wide tokens";
    return reservation->window->end_s ? NULL : "a reservation without an end";
}

bool user_limits_admit(const struct call *call, Waka__Reservation *reservation, GError **error)
{
    g_autoptr(GArray) grants = grants_of(call, reservation);
    const char *privilege = grants->len
                                ? privilege_in(call, reservation)
                                : "without an allowance (RSVMAXCOUNT), making a reservation";
    if (privilege)
        return call_require(call, LEVEL_ADMIN2, privilege, error);

    reservation->owner = arena_message(call->arena, waka__acl_entry);
    reservation->owner->name = call->caller->user;
    if (!reservation->acl || !reservation->acl->n_entries) {
        reservation->acl = arena_message(call->arena, waka__acl);
        arena_append(call->arena, reservation->acl, entries, reservation->owner);
    }
    return true;
}

/* All of a node's memory keeps others off its processors too, so a share costs its largest part. */
static int64_t procs_of(const struct model *model, const Waka__Reservation *reservation)
{
    struct selector selector = selector_of(model->config, reservation->selection, NULL);
    int64_t procs = 0;
    for (size_t i = 0; i < reservation->n_shares; i++) {
        const struct node *node = model_node(model, reservation->shares[i]->node);
        if (!node)
            continue;
        struct task_amount held = selector_measure(&selector, reservation->shares[i]->resources);
        struct task_amount capacity = selector_capacity(&selector, node);
        double most = 0;
        for (unsigned kind = 0; kind < selector.kind_count; kind++)
            most = fmax(most, (double)held.of[kind] * node->profile->capacity->procs /
                                  (double)MAX(capacity.of[kind], 1));
        procs += (int64_t)ceil(most);
    }
    return procs;
}

static bool check_grant(const struct model *model, const struct grant *grant,
                        const Waka__Reservation *reservation, GError **error)
{
    struct allowance allowed = grant->allowance;
    int64_t count = 0;
    int64_t booked_procs = 0;
    for_each_reservation (other, model)
        if (g_str_equal(other->allowance, grant->holder)) {
            count++;
            booked_procs += procs_of(model, other);
        }
    if (count >= allowed.count)
        return fail(error, REFUSED,
                    "%s has booked %" PRId64 " already, and its RSVMAXCOUNT is %" PRId64,
                    grant->holder, count, allowed.count);
    int64_t procs = procs_of(model, reservation);
    if (allowed.procs && booked_procs + procs > allowed.procs)
        return fail(error, REFUSED,
                    "%" PRId64 " processors, with %" PRId64
                    " booked already, exceed the RSVMAXPROC "
                    "of %s, which is %" PRId64,
                    procs, booked_procs, grant->holder, allowed.procs);
    g_autofree char *longest = duration_format(allowed.duration_s);
    if (allowed.duration_s &&
        reservation->window->end_s - reservation->window->start_s > allowed.duration_s)
        return fail(error, REFUSED,
                    "it would last longer than the RSVMAXDURATION of %s, which is %s",
                    grant->holder, longest);
    return true;
}

static bool overlaps_own(const Waka__Reservation *other, const char *user,
                         const Waka__Reservation *reservation)
{
    return *other->allowance && g_str_equal(other->creator, user) &&
           span_overlap_s(window_span(other->window), window_span(reservation->window)) > 0;
}

static bool runs_beside(const struct job *job, const char *user,
                        const Waka__Reservation *reservation)
{
    return g_str_equal(job->spec->user, user) && !*job->spec->reservation &&
           job->status->started_s + job->spec->walltime_s > reservation->window->start_s;
}

/* An allowance is no way round the limit on what a user may run. */
static bool check_limit(const struct call *call, const Waka__Reservation *reservation,
                        GError **error)
{
    const char *user = call->caller->user;
    struct limit limit =
        config_credential(call->model->config, CREDENTIAL_USER, user)->running[MEASURE_PROCS];
    if (!limit.set)
        return true;
    int64_t procs = procs_of(call->model, reservation);
    for_each_reservation (other, call->model)
        if (overlaps_own(other, user, reservation))
            procs += procs_of(call->model, other);
    for_each_job (job, call->model->active)
        if (runs_beside(job, user, reservation))
            procs += applicant_of(job->spec, NULL).procs;
    return procs <= limit.hard ||
           fail(error, REFUSED,
                "%s would have %" PRId64 " processors running or reserved, over the %s of %" PRId64,
                user, procs, limit.name, limit.hard);
}

/* Whoever holds all of a node's processors has its GPUs too. */
static int64_t gres_reserved(const struct model *model, const Waka__Reservation *reservation,
                             const char *kind)
{
    uint64_t total = 0;
    for (size_t i = 0; i < reservation->n_shares; i++) {
        const Waka__Resources *held = reservation->shares[i]->resources;
        const struct node *node = model_node(model, reservation->shares[i]->node);
        if (node && held->procs >= node->profile->capacity->procs)
            held = node->profile->capacity;
        total += gres_count_called(held->gres, held->n_gres, kind);
    }
    return (int64_t)total;
}

/* Likewise for MAXGPU or a MAXGRES. */
static bool check_gres_limit(const struct call *call, const Waka__Reservation *reservation,
                             const struct named_limit *named, GError **error)
{
    const char *user = call->caller->user;
    int64_t held = gres_reserved(call->model, reservation, named->gres);
    if (!held)
        return true;
    for_each_reservation (other, call->model)
        if (overlaps_own(other, user, reservation))
            held += gres_reserved(call->model, other, named->gres);
    for_each_job (job, call->model->active)
        if (runs_beside(job, user, reservation))
            held += demand_gres_of_shares(job->status->shares, job->status->n_shares, named->gres);
    return held <= named->limit.hard ||
           fail(error, REFUSED,
                "%s would have %" PRId64 " of %s running or reserved, over the %s of %" PRId64,
                user, held, named->gres, named->limit.name, named->limit.hard);
}

static bool check_limits(const struct call *call, const Waka__Reservation *reservation,
                         GError **error)
{
    g_autoptr(GPtrArray) limits =
        named_limits_of(config_credential(call->model->config, CREDENTIAL_USER, call->caller->user),
                        NAMED_RUNNING, WHOLE_CREDENTIAL);
    for_each_named_limit (named, limits)
        if (!check_gres_limit(call, reservation, named, error))
            return false;
    return check_limit(call, reservation, error);
}

bool user_limits_charge(const struct call *call, Waka__Reservation *reservation, GError **error)
{
    g_autoptr(GArray) grants = grants_of(call, reservation);
    for_each_item (const struct grant, grant, grants) {
        if (check_grant(call->model, grant, reservation, NULL)) {
            reservation->allowance = grant->holder;
            return check_limits(call, reservation, error);
        }
    }
    return check_grant(call->model, &g_array_index(grants, struct grant, 0), reservation, error);
}
