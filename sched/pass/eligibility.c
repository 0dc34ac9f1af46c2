#include "sched/pass/eligibility.h"

#include "sched/place/split_room.h"
#include "sched/policy/priority.h"

static bool refuse(struct sched_job *job, Waka__Reason reason)
{
    job->verdict.reason = reason;
    return false;
}

static void note_windows(struct pass *pass, struct reservation_access *access)
{
    if (access->seen_in_pass == pass->job_table->pass_count)
        return;
    access->seen_in_pass = pass->job_table->pass_count;
    for (unsigned i = 0; i < access->changing->len; i++)
        pass_note_deadline(pass, indexed_next_opening_s(pass->map, access->changing->pdata[i],
                                                        access, pass->now_s));
}

bool eligibility_check(struct pass *pass, struct sched_job *job)
{
    if (job->status->holds)
        return refuse(job, REASON(HOLD));
    if (job->status->deferred_until_s > pass->now_s) {
        pass_note_deadline(pass, job->status->deferred_until_s);
        return refuse(job, REASON(DEFERRED));
    }
    if (job->demand.policy->class->stopped)
        return refuse(job, REASON(CLASS_STOPPED));
    if (job->priority < 0 && priority_blocks(pass->job_table->policy, job->priority))
        return refuse(job, REASON(NEGATIVE_PRIORITY));
    if (job->demand.policy->limited && !job->verdict.counted &&
        !limits_count_idle(&job->demand, &job->verdict.limit))
        return refuse(job, REASON(LIMIT));
    job->verdict.counted = true;
    note_windows(pass, job->shape->access);
    return true;
}

/* How many of a chunk's units the nodes in service would hold if they were empty. */
static int64_t units_in_service(const struct resource_map *map, struct chunk *chunk)
{
    if (chunk->up_version == map->up_version)
        return chunk->up_units;
    chunk->up_version = map->up_version;
    chunk->up_units = 0;
    for (unsigned i = 0; i < map->node_types->len; i++) {
        const struct node_group *node_type = &g_array_index(map->node_types, struct node_group, i);
        int64_t units = amount_units(node_type->capacity, chunk->unit,
                                     chunk->spread ? 1 : AMOUNT_MAX, map->kinds.count);
        if (units)
            chunk->up_units +=
                units * nodesets_count(chunk->candidates->nodes, node_type->nodes, map->up);
    }
    return chunk->up_units;
}

/* All of a pool of tokens but what is reserved for others for ever. */
static int64_t tokens_within_reach(const struct sched_node *tokens,
                                   const struct reservation_access *access)
{
    int64_t count = tokens->capacity[KIND_TOKENS] - tokens->used_outside;
    for_each_reserved_part (reserved, tokens)
        if (reserved->reservation->permanent &&
            !access_admission(access, reserved->reservation)->overlap_max_s)
            count -= reserved->amount[KIND_TOKENS];
    return count;
}

bool eligibility_could_ever_run(const struct resource_map *map, const struct sched_job *job)
{
    struct shape *shape = job->shape;
    for_each_part (part, &shape->tokens)
        if (part->amount[KIND_TOKENS] > tokens_within_reach(part->host, shape->access))
            return false;
    for (unsigned i = 0; i < shape->chunk_count; i++)
        if (chunk_count(&shape->chunks[i], job) > units_in_service(map, &shape->chunks[i]))
            return false;
    return !shape->lacking && (!shape->split || split_fewest_nodes(map, job));
}

bool eligibility_within_limits(struct pass *pass, struct sched_job *job, enum limit_level level)
{
    const struct job_demand *demand = &job->demand;
    if (!demand->policy->limited || limits_allow(demand, pass->now_s, level, &job->verdict.limit))
        return true;
    bool keeps_turn = !job->is_spare && eligibility_could_ever_run(pass->map, job);
    int64_t turn_s = keeps_turn ? limits_hold_turn(demand, level) : 0;
    job->verdict.expected_s = turn_s < NEVER_S ? turn_s : 0;
    pass_note_deadline(pass, turn_s);
    return refuse(job, REASON(LIMIT));
}
