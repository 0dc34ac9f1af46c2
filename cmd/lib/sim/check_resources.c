#include "cmd/lib/sim/check_resources.h"

#include <inttypes.h>

#include "proto/base/loops.h"
#include "proto/error.h"
#include "sched/config/accounts.h"
#include "sched/config/acl.h"
#include "sched/model/held_resources.h"
#include "sched/model/licences.h"
#include "sched/model/window.h"
#include "sched/resource/gres.h"

/* One resource in one place. No generic resource can have a blank in its name. */
struct pool {
    const char *node;
    const char *resource;
};
#define PROCS "its processors"
#define MEMORY "its memory"

/* A reservation that is closed to the job. */
struct barrier {
    const Waka__Reservation *reservation;
    struct shares shares;
};

static int64_t amount_in(const Waka__Resources *resources, const char *resource)
{
    if (g_str_equal(resource, PROCS))
        return resources->procs;
    if (g_str_equal(resource, MEMORY))
        return (int64_t)resources->memory_mb;
    return (int64_t)gres_count_in(resources, resource);
}

static int64_t held_in(struct shares shares, struct pool pool)
{
    int64_t amount = 0;
    for (size_t i = 0; i < shares.count; i++)
        if (g_str_equal(shares.items[i]->node, pool.node))
            amount += amount_in(shares.items[i]->resources, pool.resource);
    return amount;
}

static int64_t used_by(const struct job *job, struct pool pool)
{
    if (job->status->state == STATE(SUSPENDED) && g_str_equal(pool.resource, PROCS))
        return 0;
    return held_in((struct shares){job->status->n_shares, job->status->shares}, pool);
}

static int64_t capacity_of(const struct model *model, struct pool pool)
{
    if (g_str_equal(pool.node, GLOBAL_NODE))
        return config_token_count(model->config, pool.resource);
    const struct node *node = model_node(model, pool.node);
    return node && !node->record->lost ? amount_in(node->profile->capacity, pool.resource) : 0;
}

/* Those of which the job takes anything. */
static GArray *pools_of(const struct job *job)
{
    GArray *pools = g_array_new(FALSE, FALSE, sizeof(struct pool));
    for (size_t i = 0; i < job->status->n_shares; i++) {
        const Waka__Share *share = job->status->shares[i];
        for (size_t kind = 0; kind < 2 + share->resources->n_gres; kind++) {
            struct pool pool = {share->node, kind == 0   ? PROCS
                                             : kind == 1 ? MEMORY
                                                         : share->resources->gres[kind - 2]->name};
            if (amount_in(share->resources, pool.resource))
                g_array_append_val(pools, pool);
            if (gres_has_type(pool.resource) && gres_counts_as(pool.resource, GRES_GPUS))
                g_array_append_val(pools, ((struct pool){share->node, GRES_GPUS}));
        }
    }
    return pools;
}

bool check_capacity(const struct model *model, const struct job *job, GError **error)
{
    g_autoptr(GArray) pools = pools_of(job);
    for (unsigned i = 0; i < pools->len; i++) {
        struct pool pool = g_array_index(pools, struct pool, i);
        int64_t used = 0;
        for_each_job (other, model->active)
            used += used_by(other, pool);
        if (used > capacity_of(model, pool))
            return fail(error, FAILED,
                        "with job %s, %s gives out %" PRId64 " of %s, and has %" PRId64,
                        job->spec->name, pool.node, used, pool.resource, capacity_of(model, pool));
    }
    return true;
}

bool check_outside_use(const struct model *model, const struct job *job, GError **error)
{
    for (size_t i = 0; i < job->spec->n_tokens; i++) {
        struct pool pool = {GLOBAL_NODE, job->spec->tokens[i]->name};
        int64_t used = licences_used_outside(model, pool.resource);
        for_each_job (other, model->active)
            used += used_by(other, pool);
        if (used_by(job, pool) && used > capacity_of(model, pool))
            return fail(error, FAILED,
                        "job %s takes tokens of %s that are in use outside the cluster",
                        job->spec->name, pool.resource);
    }
    return true;
}

/* Whether a job is preemptible is the policy's word, so here it gets the benefit of the doubt. */
static int64_t overlap_max_s(const struct config *config, const Waka__Reservation *reservation,
                             const struct job *job)
{
    struct applicant applicant = applicant_of(job->spec, account_find(config, job->spec->account));
    int64_t plain_s = reservation_admits(reservation, &applicant).overlap_max_s;
    applicant.preemptee = true;
    int64_t preemptee_s = reservation_admits(reservation, &applicant).overlap_max_s;
    return MAX(plain_s, preemptee_s);
}

static struct span run_of(const struct job *job)
{
    const Waka__JobStatus *status = job->status;
    return (struct span){status->started_s,
                         status->started_s + status->suspended_s + job->spec->walltime_s};
}

bool leaves_room_for(const struct model *model, const struct job *job, const Waka__Booking *booking)
{
    if (run_of(job).end_s <= booking->start_s)
        return true;
    g_autoptr(GArray) pools = pools_of(job);
    for (unsigned i = 0; i < pools->len; i++) {
        struct pool pool = g_array_index(pools, struct pool, i);
        int64_t demand = held_in((struct shares){booking->n_shares, booking->shares}, pool);
        if (!demand)
            continue;
        for_each_job (other, model->active)
            if (!other->status->stop && run_of(other).end_s > booking->start_s)
                demand += used_by(other, pool);
        if (demand > capacity_of(model, pool))
            return false;
    }
    return true;
}

/* The occurrence in force at `at_s` keeps the job out. */
static bool bars(const struct config *config, const Waka__Reservation *reservation,
                 const struct job *job, int64_t at_s, GTimeZone *zone)
{
    struct span occurrence;
    return window_occurrence(reservation->window, at_s, zone, &occurrence) &&
           occurrence.start_s <= at_s &&
           span_overlap_s(occurrence, run_of(job)) > overlap_max_s(config, reservation, job);
}

/* What the reservations that bar the job hold, and what the jobs outside all of them use, must fit
 * side by side. */
static bool check_pool(const struct model *model, const struct job *job, const GArray *barriers,
                       struct pool pool, struct moment then, GError **error)
{
    g_autoptr(GPtrArray) closed = g_ptr_array_new();
    int64_t demand = used_by(job, pool);
    for_each_item (const struct barrier, barrier, barriers) {
        int64_t held = held_in(barrier->shares, pool);
        if (held && bars(model->config, barrier->reservation, job, then.now_s, then.zone)) {
            demand += held;
            g_ptr_array_add(closed, (void *)barrier->reservation);
        }
    }
    if (!closed->len)
        return true;
    for_each_job (other, model->active) {
        bool outside = other != job && !other->status->stop && run_of(other).end_s > then.now_s;
        for (unsigned i = 0; outside && i < closed->len; i++)
            outside = !overlap_max_s(model->config, closed->pdata[i], other);
        demand += outside ? used_by(other, pool) : 0;
    }
    return demand <= capacity_of(model, pool) ||
           fail(error, FAILED, "job %s is not admitted to reservation %s, yet on %s takes %s",
                job->spec->name, ((const Waka__Reservation *)closed->pdata[0])->id, pool.node,
                pool.resource);
}

static GArray *barriers_of(const struct model *model, const struct job *job, struct arena *arena)
{
    GArray *barriers = g_array_new(FALSE, FALSE, sizeof(struct barrier));
    for_each_reservation (reservation, model)
        if (overlap_max_s(model->config, reservation, job) < job->spec->walltime_s) {
            struct barrier barrier = {reservation, reservation_shares(model, reservation, arena)};
            g_array_append_val(barriers, barrier);
        }
    return barriers;
}

/* A job that names a reservation of processors takes none outside it. */
static bool check_binding(const struct model *model, const struct job *job, struct arena *arena,
                          GError **error)
{
    g_autoptr(GHashTable) inside = g_hash_table_new(g_str_hash, g_str_equal);
    for_each_reservation (reservation, model) {
        if (!reservation_is_called(reservation, job->spec->reservation))
            continue;
        struct shares shares = reservation_shares(model, reservation, arena);
        for (size_t i = 0; i < shares.count; i++)
            if (shares.items[i]->resources->procs)
                g_hash_table_add(inside, shares.items[i]->node);
    }
    for (size_t i = 0; g_hash_table_size(inside) && i < job->status->n_shares; i++) {
        const Waka__Share *share = job->status->shares[i];
        if (share->resources->procs && !g_hash_table_contains(inside, share->node))
            return fail(error, FAILED, "job %s runs on %s, outside its reservation %s",
                        job->spec->name, share->node, job->spec->reservation);
    }
    return true;
}

/* Demand rises only when an occurrence begins, so those are the instants to try. */
bool check_admission(const struct model *model, const struct job *job, struct moment moment,
                     GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) barriers = barriers_of(model, job, arena);
    g_autoptr(GArray) pools = pools_of(job);
    struct span run = run_of(job);
    for_each_item (const struct barrier, barrier, barriers) {
        const Waka__Window *window = barrier->reservation->window;
        for (struct span next = {.end_s = run.start_s};
             window_occurrence(window, next.end_s, moment.zone, &next) &&
             next.start_s < run.end_s;) {
            struct moment then = {MAX(next.start_s, run.start_s), moment.zone};
            for_each_item (const struct pool, pool, pools)
                if (!check_pool(model, job, barriers, *pool, then, error))
                    return false;
        }
    }
    return check_binding(model, job, arena, error);
}
