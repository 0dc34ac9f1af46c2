#include "sched/model/members.h"

const Waka__Member *member_of(const struct model *model, uint64_t id)
{
    const Waka__Member *member = model_record(model, KEY(MEMBER, id, ""));
    return member && member->incarnation == model->cluster->incarnation ? member : NULL;
}

const Waka__Member *member_next(const struct model *model, struct key *key)
{
    for (const Waka__Member *member; (member = model_next(model, key));)
        if (member->incarnation == model->cluster->incarnation)
            return member;
    return NULL;
}

bool member_is_removed(const struct model *model, uint64_t id)
{
    const Waka__Member *member = member_of(model, id);
    return member && member->removed;
}

void member_put(struct draft *draft, uint64_t id, const char *address, bool removed)
{
    Waka__Member member = WAKA__MEMBER__INIT;
    member.id = id;
    member.address = (char *)address;
    member.removed = removed;
    member.incarnation = draft->model->cluster->incarnation;
    draft_put(draft, KEY(MEMBER, id, ""), &member);
}

bool replica_is_up(const Waka__Replica *replica)
{
    return !g_str_equal(replica->role, "unreachable");
}

const Waka__Replica *replica_of(const Waka__ClusterStatus *status, uint64_t id)
{
    for (size_t i = 0; i < status->n_replicas; i++)
        if (status->replicas[i]->id == id)
            return status->replicas[i];
    return NULL;
}

struct headcount headcount_of(const Waka__ClusterStatus *status, uint64_t except_id)
{
    struct headcount count = {0};
    for (size_t i = 0; i < status->n_replicas; i++) {
        const Waka__Replica *replica = status->replicas[i];
        if (replica->votes && replica->id != except_id) {
            count.voters++;
            count.up += replica_is_up(replica);
        }
    }
    count.quorum = count.voters / 2 + 1;
    return count;
}
