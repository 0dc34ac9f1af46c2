/* A job whose units are split over nodes as it starts, so that its size may depend on the nodes.
 *
 * It has one chunk, with a Split (job.proto). Of each resource, a node gives the most that any of
 * the chunk's three *needs* asks there: its unit for each unit, `per_node` once, and `per_gpu` for
 * each of the job's GPUs.
 *
 *     5 units of 1 processor on 2 nodes, with 8 GB for each node
 *
 * may get 4 processors and 8 GB on one node, and 1 processor and 8 GB on another. */
#pragma once

#include "sched/model/job.h"

/* Or NULL. */
static inline Waka__Split *job_split(const Waka__JobSpec *spec)
{
    return spec->n_chunks ? spec->chunks[0]->split : NULL;
}

struct chunk_need {
    Waka__Resources *each;
    uint64_t times;
};

struct chunk_needs {
    size_t count;
    struct chunk_need items[3];
};

/* What any chunk needs, on so many nodes. With 0 nodes, on the fewest that it may have. */
struct chunk_needs chunk_needs_on(const Waka__Chunk *chunk, uint32_t nodes);

#define for_each_need_on(name, chunk, nodes)                                                       \
    for (struct chunk_needs name##_all = chunk_needs_on(chunk, nodes); name##_all.count;           \
         name##_all.count = 0)                                                                     \
        for (const struct chunk_need *name = name##_all.items;                                     \
             (name) < name##_all.items + name##_all.count; (name)++)
#define for_each_need(name, chunk) for_each_need_on (name, chunk, 0)

/* Likewise, the least that it gets. Where it has a split, its nodes count as its units. */
struct job_size chunk_size_on(const Waka__Chunk *chunk, uint32_t nodes);

/* What a run holds, with its nodes as its units. */
struct job_size shares_size(Waka__Share *const *shares, size_t count);

/* The same for a job with a split that has started; job_size() for any other. */
struct job_size job_size_held(const Waka__JobSpec *spec, const Waka__JobStatus *status);

/* The most nodes that a chunk with a split could use. */
uint32_t split_most_nodes(const Waka__Chunk *chunk);

/* A copy whose needs may be changed. Their lists are shared. */
Waka__Chunk *chunk_copy(struct arena *arena, const Waka__Chunk *chunk);
