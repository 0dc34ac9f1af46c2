#include "sched/model/split.h"

#include "proto/base/idioms.h"

static void add_need(struct chunk_needs *needs, Waka__Resources *each, uint64_t times)
{
    if (each)
        needs->items[needs->count++] = (struct chunk_need){each, times};
}

struct chunk_needs chunk_needs_on(const Waka__Chunk *chunk, uint32_t nodes)
{
    const Waka__Split *split = chunk->split;
    struct chunk_needs needs = {0};
    add_need(&needs, chunk->unit,
             split && split->has_unit_per_node ? MAX(nodes, chunk->count) : chunk->count);
    if (split) {
        add_need(&needs, split->per_node, nodes ?: split->nodes_min);
        add_need(&needs, split->gpus ? split->per_gpu : NULL, split->gpus);
    }
    return needs;
}

struct job_size chunk_size_on(const Waka__Chunk *chunk, uint32_t nodes)
{
    struct job_size size = {chunk->split ? nodes ?: chunk->split->nodes_min : chunk->count,
                            .procs = chunk->count};
    for_each_need_on (need, chunk, nodes) {
        size.procs = MAX(size.procs, need->times * need->each->procs);
        size.memory_mb = MAX(size.memory_mb, need->times * need->each->memory_mb);
    }
    return size;
}

struct job_size job_size(const Waka__JobSpec *spec)
{
    struct job_size size = {0};
    for (size_t i = 0; i < spec->n_chunks; i++) {
        struct job_size part = chunk_size_on(spec->chunks[i], 0);
        size.units += part.units;
        size.procs += part.procs;
        size.memory_mb += part.memory_mb;
    }
    return size;
}

struct job_size shares_size(Waka__Share *const *shares, size_t count)
{
    struct job_size size = {0};
    for (size_t i = 0; i < count; i++) {
        size.units += shares[i]->resources->procs > 0;
        size.procs += shares[i]->resources->procs;
        size.memory_mb += shares[i]->resources->memory_mb;
    }
    return size;
}

struct job_size job_size_held(const Waka__JobSpec *spec, const Waka__JobStatus *status)
{
    return job_split(spec) && status->n_shares && !job_is_waiting(status)
               ? shares_size(status->shares, status->n_shares)
               : job_size(spec);
}

uint32_t split_most_nodes(const Waka__Chunk *chunk)
{
    const Waka__Split *split = chunk->split;
    uint32_t most = split->has_unit_per_node ? JOB_UNITS_MAX : chunk->count;
    most = MIN(most, split->nodes_max ?: most);
    return MIN(most, split->gpus ?: most);
}

static Waka__Resources *copy_of_need(struct arena *arena, const Waka__Resources *need)
{
    return need ? arena_copy(arena, need) : arena_message(arena, waka__resources);
}

Waka__Chunk *chunk_copy(struct arena *arena, const Waka__Chunk *chunk)
{
    Waka__Chunk *copy = arena_message(arena, waka__chunk);
    *copy = *chunk;
    copy->unit = arena_message(arena, waka__resources);
    if (chunk->unit)
        *copy->unit = *chunk->unit;
    if (chunk->split) {
        copy->split = arena_copy(arena, chunk->split);
        copy->split->per_node = copy_of_need(arena, chunk->split->per_node);
        copy->split->per_gpu = copy_of_need(arena, chunk->split->per_gpu);
    }
    return copy;
}
