#include "sched/pass/roster.h"

#include "proto/job_id.h"
#include "proto/message.h"

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
#define SINGLE_USER WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_USER

/* Shapes are never freed one by one. This many may be left over before the roster is made anew. */
enum {
    SPARE_SHAPES_MAX = 10000
};

static void free_ticket(struct ticket *ticket)
{
    message_unref(ticket->claim.spec);
    message_unref(ticket->status);
    g_free(ticket);
}

struct ticket *roster_ticket(const struct roster *roster, uint64_t id)
{
    return g_hash_table_lookup(roster->tickets, &id);
}

static struct ticket *issue_ticket(struct roster *roster, const struct job *job)
{
    const Waka__JobSpec *spec = message_ref(job->spec);
    struct ticket *ticket = g_new(struct ticket, 1);
    *ticket = (struct ticket){
        .id = job->id,
        .claim = policy_claim(roster->policy, spec),
        .size = spec->n_chunks == 1 ? (int32_t)CLAMP(spec->chunks[0]->count, 1, AMOUNT_MAX) : 1,
    };
    ticket->flags = ticket->claim.standing->flags;
    ticket->shape = shapes_find(roster->shapes, &ticket->claim);
    roster->outgrown |= spec->node_access == SINGLE_USER && !roster->by_user;
    g_hash_table_insert(roster->tickets, &ticket->id, ticket);
    return ticket;
}

int64_t ticket_remaining_s(const struct ticket *ticket, int64_t now_s)
{
    const Waka__JobStatus *status = ticket->status;
    if (status->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED)
        now_s = status->suspended_since_s;
    return MAX(status->started_s + status->suspended_s + ticket->claim.walltime_s - now_s, 1);
}

static void enter_run(struct roster *roster, struct ticket *ticket)
{
    const Waka__JobStatus *status = ticket->status;
    struct span span = {status->started_s,
                        status->started_s + status->suspended_s + ticket->claim.walltime_s};
    if (status->stop)
        span.end_s = MIN(span.end_s, status->stop->ordered_s + status->stop->grace_s);
    /* A new leader's clock may be behind the one that started the job. */
    span.start_s = MIN(span.start_s, roster->site->moment.now_s);
    g_autoptr(GArray) parts = parts_of_shares(roster->site, status->shares, status->n_shares);
    ticket->run = site_enter(roster->site, ticket, span, parts);
}

static int compare_arrivals(const void *left_slot, const void *right_slot)
{
    const struct ticket *left = *(struct ticket *const *)left_slot;
    const struct ticket *right = *(struct ticket *const *)right_slot;
    return COMPARE(left->claim.submitted_s, right->claim.submitted_s)
               ?: job_id_compare(left->id, right->id);
}

static void enqueue(struct roster *roster, struct ticket *ticket)
{
    GPtrArray *queue = roster->queue;
    if (ticket->listed)
        return;
    roster->disordered |=
        queue->len && compare_arrivals(&queue->pdata[queue->len - 1], &ticket) > 0;
    ticket->listed = true;
    g_ptr_array_add(queue, ticket);
}

static void vacate(struct roster *roster, struct ticket *ticket)
{
    if (ticket->run)
        site_leave(roster->site, g_steal_pointer(&ticket->run));
    if (ticket->status->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED)
        g_ptr_array_remove(roster->suspended, ticket);
    message_unref(g_steal_pointer(&ticket->status));
}

void roster_follow(struct roster *roster, uint64_t id)
{
    const struct job *job = model_job(roster->site->model, id);
    if (job && job->status->state >= WAKA__JOB_STATE__JOB_STATE_COMPLETED)
        job = NULL;
    struct ticket *ticket = roster_ticket(roster, id);
    bool same_spec = ticket && job && ticket->claim.spec == job->spec;
    if (same_spec && ticket->status == job->status)
        return;
    if (ticket)
        vacate(roster, ticket);
    if (ticket && !same_spec) {
        g_hash_table_remove(roster->tickets, &id);
        if (!ticket->listed)
            free_ticket(ticket);
    }
    if (!job)
        return;

    ticket = same_spec ? ticket : issue_ticket(roster, job);
    ticket->status = message_ref(job->status);
    if (ticket_is_queued(ticket)) {
        enqueue(roster, ticket);
    } else if (job->status->state == WAKA__JOB_STATE__JOB_STATE_RUNNING) {
        enter_run(roster, ticket);
    } else {
        g_ptr_array_add(roster->suspended, ticket);
        roster->suspended_disordered = true;
    }
}

void roster_tidy(struct roster *roster)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < roster->queue->len; i++) {
        struct ticket *ticket = g_ptr_array_index(roster->queue, i);
        ticket->listed = ticket_is_queued(ticket);
        if (ticket->listed)
            roster->queue->pdata[kept++] = ticket;
        else if (!ticket->status)
            free_ticket(ticket);
    }
    g_ptr_array_set_size(roster->queue, (int)kept);
    if (roster->disordered)
        g_ptr_array_sort(roster->queue, compare_arrivals);
    if (roster->suspended_disordered)
        g_ptr_array_sort(roster->suspended, compare_arrivals);
    roster->disordered = roster->suspended_disordered = false;
}

bool roster_is_outgrown(const struct roster *roster)
{
    return roster->outgrown || site_lacks_a_kind(roster->site) ||
           shapes_count(roster->shapes) > 2 * g_hash_table_size(roster->tickets) + SPARE_SHAPES_MAX;
}

/* Whether a node may take one user's job and refuse another's. */
static bool nodes_tell_users_apart(const struct site *site)
{
    if (site->config->node_access == SINGLE_USER)
        return true;
    for (unsigned i = 0; i < site->node_count; i++) {
        const struct node_settings *settings = site->hosts[i].settings;
        if (settings->access == SINGLE_USER || settings->max_jobs_per_user ||
            settings->max_procs_per_user)
            return true;
    }
    for_each_job (job, site->model->jobs)
        if (job->spec && job->spec->node_access == SINGLE_USER)
            return true;
    return false;
}

struct roster *roster_new(const struct model *model, struct moment moment)
{
    struct roster *roster = g_new0(struct roster, 1);
    roster->site = site_new(model, moment);
    roster->zone_name =
        arena_printf(roster->site->arena, "%s", g_time_zone_get_identifier(moment.zone));
    roster->fences = fences_new(roster->site);
    roster->by_user = nodes_tell_users_apart(roster->site);
    roster->shapes = shapes_new(roster->fences, roster->by_user);
    roster->policy = policy_new(model);
    roster->queue = g_ptr_array_new();
    roster->suspended = g_ptr_array_new();
    roster->tickets = g_hash_table_new(g_int64_hash, g_int64_equal);
    for_each_job (job, model->active)
        roster_follow(roster, job->id);
    return roster;
}

void roster_free(struct roster *roster)
{
    roster_tidy(roster);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, roster->tickets);
    for (void *ticket; g_hash_table_iter_next(&iterator, NULL, &ticket);)
        free_ticket(ticket);
    g_hash_table_unref(roster->tickets);
    g_ptr_array_unref(roster->queue);
    g_ptr_array_unref(roster->suspended);
    policy_free(roster->policy);
    site_free(roster->site);
    g_free(roster);
}
