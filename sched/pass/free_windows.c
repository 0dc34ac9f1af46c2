#include "sched/pass/free_windows.h"

#include "proto/base/loops.h"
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
    for_each_pointer (const struct allocation, allocation, pass->map->tentative)
        lower_limit(&next_s, allocation->span.start_s - pass->now_s, above_s);
    for_each_pointer (struct indexed_reservation, reservation, pass->job_table->reservations->all) {
        struct span occurrence = indexed_occurrence(pass->map, reservation, pass->now_s);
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

static Waka__Openings__Opening *measure(struct pass *pass, struct sched_job *job,
                                        int64_t duration_s, struct arena *arena)
{
    job->demand.walltime_s = duration_s;
    job->shape = shapes_find(pass->job_table->shapes, &job->demand);
    struct fit_query query = fit_query_at(pass->map, job, pass->now_s);
    query.useful_procs = 1;
    Waka__Openings__Opening *opening = arena_message(arena, waka__openings__opening);
    opening->duration_s = duration_s < DURATION_INFINITE_S ? duration_s : 0;
    for_each_member (index, job->shape->candidates->nodes) {
        int32_t procs = nodeset_has(pass->map->up, index)
                            ? availability_on(&query, &pass->map->hosts[index])[KIND_PROCS]
                            : 0;
        opening->procs += procs;
        opening->nodes += procs > 0;
    }
    return opening;
}

/* The most, up to `most`, of processors or of seconds that the limits let the job start with. */
static int64_t most_allowed(struct job_demand demand, int64_t now_s, bool of_procs, int64_t most)
{
    int64_t allowed = 0;
    for (int64_t tried = most; allowed < most; tried = (allowed + most + 1) / 2) {
        if (of_procs)
            demand.procs = demand.loose_procs = tried;
        else
            demand.walltime_s = tried;
        if (limits_allow(&demand, now_s, LIMIT_HARD, NULL))
            allowed = tried;
        else
            most = tried - 1;
    }
    return allowed;
}

/* To as many processors as the limits allow for longer than `above_s`, for as long as they do. */
static void cut_to_limits(Waka__Openings__Opening *opening, struct job_demand demand, int64_t now_s,
                          int64_t above_s)
{
    int64_t free_s = demand.walltime_s;
    demand.walltime_s = above_s + 1;
    opening->procs = demand.procs = demand.loose_procs =
        most_allowed(demand, now_s, true, opening->procs);
    opening->nodes = MIN(opening->nodes, opening->procs);
    int64_t allowed_s = most_allowed(demand, now_s, false, free_s);
    if (allowed_s < free_s)
        opening->duration_s = allowed_s;
}

Waka__Openings *free_windows_for(struct pass *pass, const Waka__JobSpec *spec, struct arena *arena)
{
    struct sched_job job = {
        .demand = policy_demand(pass->job_table->policy, spec),
        .size = 1,
    };
    job.flags = job.demand.policy->flags;
    Waka__Openings *openings = arena_message(arena, waka__openings);
    int64_t duration_s = 0;
    for (int i = 0; duration_s < DURATION_INFINITE_S; i++) {
        int64_t above_s = duration_s;
        duration_s = i < OPENINGS_MAX ? next_duration_s(pass, above_s) : DURATION_INFINITE_S;
        Waka__Openings__Opening *opening = measure(pass, &job, duration_s, arena);
        if (job.demand.policy->limited)
            cut_to_limits(opening, job.demand, pass->now_s, above_s);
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
    Waka__Agenda__Item *item = arena_add(arena, agenda, items);
    item->what = what;
    item->start_s = span.start_s;
    item->end_s = span.end_s < NEVER_S ? span.end_s : 0;
    item->resources = resources;
}

Waka__Agenda *free_windows_agenda(const struct pass *pass, const struct sched_node *host,
                                  struct arena *arena)
{
    static const char *const states[] = {
        [ALLOCATION_RUNNING] = "running",       [ALLOCATION_BOOKED] = "booked",
        [ALLOCATION_PREEMPTING] = "preempting", [ALLOCATION_KEPT] = "owner",
        [ALLOCATION_SUSPENDED] = "suspended",   [ALLOCATION_RESUMING] = "resuming",
    };
    Waka__Agenda *agenda = arena_message(arena, waka__agenda);
    for_each_allocation_on (on_node, host) {
        const struct allocation *allocation = on_node->allocation;
        if (allocation->kind != ALLOCATION_CANCELLED)
            add_item(agenda,
                     arena_printf(arena, "job %s (%s)", job_label(allocation->job->id).text,
                                  states[allocation->kind]),
                     allocation->span,
                     kinds_unpack(&pass->map->kinds, on_node->part->amount, arena), arena);
    }
    for_each_reserved_part (reserved, host) {
        struct span occurrence = indexed_occurrence(pass->map, reserved->reservation, pass->now_s);
        if (occurrence.start_s < NEVER_S)
            add_item(agenda,
                     arena_printf(arena, "reservation %s", reserved->reservation->record->id),
                     occurrence, kinds_unpack(&pass->map->kinds, reserved->amount, arena), arena);
    }
    return agenda;
}
