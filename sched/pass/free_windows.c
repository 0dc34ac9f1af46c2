/* What a finished pass leaves free, and what it has put on a node. */
#include "proto/job_id.h"
#include "sched/pass/explain.h"
#include "sched/policy/limits.h"
#include "sched/text/units.h"

enum {
    OPENINGS_MAX = 64
};

static void lower_limit(int64_t *limit_s, int64_t duration_s, int64_t above_s)
{
    if (duration_s > above_s)
        *limit_s = MIN(*limit_s, duration_s);
}

/* The next duration beyond which a job that starts now meets something new. */
static int64_t next_duration_s(const struct pass *pass, int64_t above_s)
{
    int64_t next_s = DURATION_INFINITE_S;
    for (unsigned i = 0; i < pass->site->tentative->len; i++) {
        const struct allocation *allocation = pass->site->tentative->pdata[i];
        lower_limit(&next_s, allocation->span.start_s - pass->now_s, above_s);
    }
    for (unsigned i = 0; i < pass->job_table->reservations->all->len; i++) {
        struct indexed_reservation *reservation = pass->job_table->reservations->all->pdata[i];
        struct span occurrence = reservation_occurrence(pass->site, reservation, pass->now_s);
        int64_t wait_s = MAX(occurrence.start_s - pass->now_s, 0);
        lower_limit(&next_s, wait_s, above_s);
        lower_limit(&next_s, occurrence.end_s - pass->now_s, above_s);
        const Waka__Acl *acl = reservation->record->acl;
        for (size_t j = 0; acl && j < acl->n_entries; j++)
            if (acl->entries[j]->type == ACL_TYPE(DURATION))
                lower_limit(&next_s, wait_s + acl->entries[j]->number, above_s);
    }
    return next_s;
}

static Waka__Openings__Opening *measure(struct pass *pass, struct sched_job *sched_job,
                                        int64_t duration_s, struct arena *arena)
{
    sched_job->claim.walltime_s = duration_s;
    sched_job->shape = shapes_find(pass->job_table->shapes, &sched_job->claim);
    struct fit_query query = ask_from(pass->site, sched_job, pass->now_s);
    query.useful_procs = 1;
    Waka__Openings__Opening *opening = arena_message(arena, waka__openings__opening);
    opening->duration_s = duration_s < DURATION_INFINITE_S ? duration_s : 0;
    for_each_member (index, sched_job->shape->pool->nodes) {
        struct amount room = {0};
        if (nodeset_has(pass->site->up, index))
            room_on(&query, &pass->site->hosts[index], &room);
        opening->procs += room.of[KIND_PROCS];
        opening->nodes += room.of[KIND_PROCS] > 0;
    }
    return opening;
}

/* The most, up to `most`, of processors or of seconds that the limits let the job start with. */
static int64_t most_allowed(struct job_demand claim, int64_t now_s, bool of_procs, int64_t most)
{
    int64_t allowed = 0;
    for (int64_t tried = most; allowed < most; tried = (allowed + most + 1) / 2) {
        if (of_procs)
            claim.procs = claim.loose_procs = tried;
        else
            claim.walltime_s = tried;
        if (limits_allow(&claim, now_s, LIMIT_HARD, NULL))
            allowed = tried;
        else
            most = tried - 1;
    }
    return allowed;
}

/* To as many processors as the limits allow for longer than `above_s`, for as long as they do. */
static void cut_to_limits(Waka__Openings__Opening *opening, struct job_demand claim, int64_t now_s,
                          int64_t above_s)
{
    int64_t free_s = claim.walltime_s;
    claim.walltime_s = above_s + 1;
    opening->procs = claim.procs = claim.loose_procs =
        most_allowed(claim, now_s, true, opening->procs);
    opening->nodes = MIN(opening->nodes, opening->procs);
    int64_t allowed_s = most_allowed(claim, now_s, false, free_s);
    if (allowed_s < free_s)
        opening->duration_s = allowed_s;
}

Waka__Openings *list_openings(struct pass *pass, const Waka__JobSpec *spec, struct arena *arena)
{
    struct sched_job sched_job = {
        .claim = policy_claim(pass->job_table->policy, spec),
        .size = 1,
    };
    sched_job.flags = sched_job.claim.standing->flags;
    Waka__Openings *openings = arena_message(arena, waka__openings);
    int64_t duration_s = 0;
    for (int i = 0; duration_s < DURATION_INFINITE_S; i++) {
        int64_t above_s = duration_s;
        duration_s = i < OPENINGS_MAX ? next_duration_s(pass, above_s) : DURATION_INFINITE_S;
        Waka__Openings__Opening *opening = measure(pass, &sched_job, duration_s, arena);
        if (sched_job.claim.standing->limited)
            cut_to_limits(opening, sched_job.claim, pass->now_s, above_s);
        size_t count = openings->n_openings;
        if (opening->procs == 0)
            break;
        if (count && openings->openings[count - 1]->procs == opening->procs)
            openings->openings[count - 1] = opening;
        else
            arena_append(arena, openings, openings, opening);
    }
    return openings;
}

static void add_item(Waka__Agenda *agenda, char *what, struct span span, Waka__Resources *resources,
                     struct arena *arena)
{
    Waka__Agenda__Item *item = arena_message(arena, waka__agenda__item);
    item->what = what;
    item->start_s = span.start_s;
    item->end_s = span.end_s < NEVER_S ? span.end_s : 0;
    item->resources = resources;
    arena_append(arena, agenda, items, item);
}

Waka__Agenda *list_agenda(const struct pass *pass, const struct sched_node *host,
                          struct arena *arena)
{
    static const char *const states[] = {
        [ALLOCATION_RUNNING] = "running",       [ALLOCATION_BOOKED] = "booked",
        [ALLOCATION_PREEMPTING] = "preempting", [ALLOCATION_KEPT] = "owner",
        [ALLOCATION_SUSPENDED] = "suspended",   [ALLOCATION_RESUMING] = "resuming",
    };
    Waka__Agenda *agenda = arena_message(arena, waka__agenda);
    for (unsigned i = 0; i < host->allocations->len; i++) {
        const struct allocation_on_node *on_node =
            &g_array_index(host->allocations, struct allocation_on_node, i);
        const struct allocation *allocation = on_node->allocation;
        if (allocation->kind != ALLOCATION_CANCELLED)
            add_item(agenda,
                     arena_printf(arena, "job %s (%s)", job_label(allocation->sched_job->id).text,
                                  states[allocation->kind]),
                     allocation->span,
                     resources_of_amount(pass->site, &on_node->part->amount, arena), arena);
    }
    for (unsigned i = 0; host->holdings && i < host->holdings->len; i++) {
        const struct reserved_part *holding =
            &g_array_index(host->holdings, struct reserved_part, i);
        struct span occurrence =
            reservation_occurrence(pass->site, holding->reservation, pass->now_s);
        if (occurrence.start_s < NEVER_S)
            add_item(agenda,
                     arena_printf(arena, "reservation %s", holding->reservation->record->id),
                     occurrence, resources_of_amount(pass->site, &holding->amount, arena), arena);
    }
    return agenda;
}
