/* The replicas that the cluster has, or has had. */
#pragma once

#include "sched/model/draft.h"

/* NULL if no replica of this incarnation has had that id. */
const Waka__Member *member_of(const struct model *model, uint64_t id);

/* As model_next(), over this incarnation's rows. */
const Waka__Member *member_next(const struct model *model, struct key *key);
#define for_each_member_row(name, model)                                                           \
    for (struct key name##_key = KEY(MEMBER, 0, ""); ((name) = member_next(model, &name##_key));)

bool member_is_removed(const struct model *model, uint64_t id);

void member_put(struct draft *draft, uint64_t id, const char *address, bool removed);

/* Whether a replica in a ClusterStatus answered. */
bool replica_is_up(const Waka__Replica *replica);

/* NULL if it is not there. */
const Waka__Replica *replica_of(const Waka__ClusterStatus *status, uint64_t id);

struct headcount {
    unsigned voters;
    unsigned up;
    unsigned quorum;
};

/* Of the voters other than `except_id`, which may be 0. */
struct headcount headcount_of(const Waka__ClusterStatus *status, uint64_t except_id);
