/* A job's request for resources, in no dialect's words, and the chunks that it comes to.
 *
 * Every dialect's parser fills in a ResourceRequest (job.proto). The scheduler places only chunks,
 * so the request is expanded into them: by the client for `--check`, and again by the leader. The
 * request is stored beside the chunks, so that a later change to one part of it keeps the meaning
 * of the rest.
 *
 *     5 tasks of 2 processors, 2 tasks to a node, 10 GB for the job, 1 GPU for each node
 *
 * comes to two chunks: 2 x (4 processors, 4 GB, 1 GPU) and 1 x (2 processors, 2 GB, 1 GPU).
 * A request that `splits_freely` leaves that to placement instead: see split.h. */
#pragma once

#include "sched/model/job.h"

/* Sets the chunks and tokens of `spec` from its request, if it has one. It trusts nothing in the
 * request, and on failure leaves `spec` alone. */
bool job_request_expand(struct arena *arena, Waka__JobSpec *spec, GError **error);

/* A copy of a job's request, whose values may be changed and whose lists may be replaced or cut
 * short. For a job that has none stored, it is one that comes to the job's chunks. */
Waka__ResourceRequest *job_request_of(struct arena *arena, const Waka__JobSpec *spec);

/* Whether the request of an expanded job says no more than its chunks, and so need not be stored.
 * So it is with the commonest, such as `nodes=2:ppn=8,mem=16gb`. */
bool job_request_is_implied(const Waka__JobSpec *spec);

/* `&request->per_task` or one of its like, made if it is missing. */
Waka__Resources *job_request_scope(struct arena *arena, Waka__Resources **scope);

Waka__Chunk *job_request_new_chunk(struct arena *arena, uint32_t count, uint32_t procs,
                                   Waka__Chunk__Layout layout);

/* Takes the generic resource of that name, with its types, out of a list, in place. */
void job_request_remove_gres(Waka__Gres **list, size_t *count, const char *name);
