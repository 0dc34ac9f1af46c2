/* Which nodes a request could ever use, by name, features, class, partition, size and permanent
 * reservations. Equal answers are the same pointer, and belong to the map. */
#pragma once

#include "sched/place/reservation_index.h"
#include "sched/policy/policy.h"

/* A set of nodes that some jobs can use. */
struct candidate_set {
    const struct nodeset *nodes;
    unsigned node_count;
    size_t first_word, end_word; /* Outside these, the set is empty. */

    /* The pass's notes on the blocked jobs that can use some of it. */
    unsigned pass;
    unsigned blocked_seen;
    const struct sched_job *first_blocked;
    unsigned bookings[BUCKETS_MAX];
};

/* Whether both have one of the nodes `among`. */
static inline bool candidates_meet(const struct candidate_set *left,
                                   const struct candidate_set *right, const struct nodeset *among)
{
    size_t end = MIN(left->end_word, right->end_word);
    for (size_t i = MAX(left->first_word, right->first_word); i < end; i++)
        if (left->nodes->words[i] & right->nodes->words[i] & among->words[i])
            return true;
    return false;
}

/* The partitions that a job may use. */
struct partition_set {
    const struct nodeset *nodes;
    const struct nodeset *partitions[]; /* In order of preference, ended by NULL. */
};

/* All that decides where a job's chunks may go, apart from what they ask. */
struct node_constraints {
    const struct partition_set *partition_set;
    const struct reservation_access *access;
    const struct hostlist *class_hosts; /* NULL for any. */
};

struct candidate_index *candidates_index_new(struct resource_map *map);

const struct partition_set *candidates_partitions(struct candidate_index *index,
                                                  const struct job_demand *demand);
struct candidate_set *candidates_of_nodes(struct candidate_index *index,
                                          const struct nodeset *nodes);
struct candidate_set *candidates_of_chunk(struct candidate_index *index,
                                          struct node_constraints constraints,
                                          const Waka__Chunk *asked, const int32_t *unit);

/* Each of the partitions once for each feature of a common choice, with only the nodes that have
 * it. */
const struct nodeset *const *candidates_partitions_by_feature(struct candidate_index *index,
                                                              const struct partition_set *set,
                                                              const char *choice);

/* The nodes that a filter lets through. */
const struct nodeset *candidates_of_filter(struct candidate_index *index,
                                           const Waka__HostFilter *filter);

/* Why a node is not among a chunk's candidates, leaving aside its size, the chunk's filter and
 * reservations. */
enum mismatch {
    MISMATCH_NONE,
    MISMATCH_HOST,
    MISMATCH_CLASS,
    MISMATCH_FEATURE
};

enum mismatch candidates_mismatch(const Waka__Chunk *chunk, const struct hostlist *class_hosts,
                                  const struct sched_node *host);

/* Adds to a key what candidates_mismatch() reads of a chunk, and its filter. */
void candidates_add_to_key(struct memo *memo, const Waka__Chunk *chunk);
