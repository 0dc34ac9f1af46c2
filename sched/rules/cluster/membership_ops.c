#include "sched/rules/cluster/membership_ops.h"

#include "proto/base/idioms.h"

#include <inttypes.h>

/* Room to replace two of five before the old ones go. */
enum {
    REPLICAS_MAX = 7
};

const Waka__Step *step_of(const Waka__Request *request)
{
    if (request->noun_case != NOUN(CLUSTER))
        return NULL;
    const ProtobufCFieldDescriptor *verb = protobuf_c_message_descriptor_get_field(
        &waka__cluster_request__descriptor, request->cluster->verb_case);
    bool is_step = verb && verb->descriptor == &waka__step__descriptor;
    return is_step ? G_STRUCT_MEMBER(Waka__Step *, request->cluster, verb->offset) : NULL;
}

/* Two changes that are each safe need not be safe together. */
static bool check_settled(const struct call *call, const Waka__ClusterStatus *found, GError **error)
{
    if (!found)
        return fail(error, UNSUPPORTED, "this cluster has no replicas");
    const Waka__Member *member;
    for_each_member_row (member, call->model)
        if (member->removed == (replica_of(found, member->id) != NULL))
            return fail(error, WRONG_STATE, "replica %" PRIu64 " is still being %s", member->id,
                        member->removed ? "removed" : "added");
    return true;
}

static const Waka__Replica *find_replica(const Waka__Step *step, GError **error)
{
    return replica_of(step->found, step->id)
               ?: fail_null(error, NOT_FOUND, "the cluster has no replica %" PRIu64, step->id);
}

static void note(struct call *call, enum event_kind kind, const Waka__Replica *replica)
{
    draft_event(call->draft, kind, arena_printf(call->arena, "%" PRIu64, replica->id), "at %s",
                replica->address);
}

/* Such as "replica 2 is down". */
static const char *name_the_missing(struct call *call, const Waka__Step *step)
{
    const char *ids = "";
    unsigned count = 0;
    for (size_t i = 0; i < step->found->n_replicas; i++) {
        const Waka__Replica *replica = step->found->replicas[i];
        if (replica->votes && replica->id != step->id && !replica_is_up(replica))
            ids = arena_printf(call->arena, "%s%s%" PRIu64, ids, count++ ? ", " : "", replica->id);
    }
    return arena_printf(call->arena, count == 1 ? "replica %s is down" : "replicas %s are down",
                        ids);
}

static bool check_newcomer(const struct call *call, const Waka__Step *step, GError **error)
{
    const Waka__Replica *newcomer = step->newcomer;
    if (member_of(call->model, newcomer->id) || replica_of(step->found, newcomer->id))
        return fail(error, WRONG_STATE,
                    "the replica at %s has the id %" PRIu64 ", which the cluster has used: give it "
                    "a new folder from `waka certify --replica`",
                    step->address, newcomer->id);
    if (newcomer->votes || newcomer->applied_index)
        return fail(error, WRONG_STATE,
                    "the replica at %s has a log of its own: give it a new folder from `waka "
                    "certify --replica`",
                    step->address);
    if (newcomer->newest_format < call->model->cluster->format)
        return fail(error, WRONG_STATE,
                    "the replica at %s runs version %s, which cannot read the cluster's format, %u",
                    step->address, newcomer->version, call->model->cluster->format);
    return true;
}

static bool check_room(const Waka__Step *step, GError **error)
{
    for (size_t i = 0; i < step->found->n_replicas; i++)
        if (g_str_equal(step->found->replicas[i]->address, step->address))
            return fail(error, WRONG_STATE,
                        "%s is the address of replica %" PRIu64
                        ": to replace that, remove it first",
                        step->address, step->found->replicas[i]->id);
    return step->found->n_replicas < REPLICAS_MAX ||
           fail(error, REFUSED, "a cluster has at most %d replicas", REPLICAS_MAX);
}

static bool cluster_add(struct call *call, GError **error)
{
    const Waka__Step *step = call->request->cluster->add;
    if (!check_settled(call, step->found, error) || !check_room(step, error))
        return false;
    if (!replica_is_up(step->newcomer))
        return fail(error, WRONG_STATE,
                    "no replica of this cluster answers at %s: start wakad there first, from a "
                    "folder that `waka certify --replica` made",
                    step->address);
    if (!check_newcomer(call, step, error))
        return false;
    member_put(call->draft, step->newcomer->id, step->address, false);
    note(call, EVENT_REPLICA_ADDED, step->newcomer);
    call_answer(call, cluster, step)->id = step->newcomer->id;
    return true;
}

/* One that is down can be removed whatever it has, or nobody could give up on it. */
static bool check_history_stays(const Waka__Step *step, const Waka__Replica *leaver, GError **error)
{
    for (size_t i = 0; i < step->found->n_replicas; i++) {
        const Waka__Replica *other = step->found->replicas[i];
        if (other != leaver && other->votes && replica_is_up(other) && !other->lacks_history)
            return true;
    }
    return !replica_is_up(leaver) ||
           fail(error, WRONG_STATE,
                "the other replicas are still fetching history, which replica %" PRIu64
                " may be the last to have: try again later",
                leaver->id);
}

static bool cluster_remove(struct call *call, GError **error)
{
    const Waka__Step *step = call->request->cluster->remove;
    const Waka__Replica *replica =
        check_settled(call, step->found, error) ? find_replica(step, error) : NULL;
    if (!replica)
        return false;
    struct headcount rest = headcount_of(step->found, replica->id);
    if (rest.voters == 0)
        return fail(error, REFUSED, "replica %" PRIu64 " is the last one", replica->id);
    if (rest.up < rest.quorum)
        return fail(error, REFUSED,
                    "that would lose the quorum: the %u others would need %u of them up, and %s",
                    rest.voters, rest.quorum, name_the_missing(call, step));
    if (!check_history_stays(step, replica, error))
        return false;
    if (rest.up == rest.quorum)
        call_warn(call, "the cluster cannot lose another replica until you add one");
    member_put(call->draft, replica->id, replica->address, true);
    note(call, EVENT_REPLICA_REMOVED, replica);
    call_answer(call, cluster, step)->id = replica->id;
    return true;
}

static bool can_lead(const Waka__Replica *replica)
{
    return replica->votes && g_str_equal(replica->role, "follower") && !replica->clock_is_outvoted;
}

/* The one that started last has been upgraded already, if any has. */
static const Waka__Replica *choose_successor(const Waka__ClusterStatus *found, GError **error)
{
    const Waka__Replica *best = NULL;
    for (size_t i = 0; i < found->n_replicas; i++)
        if (can_lead(found->replicas[i]) &&
            (!best || found->replicas[i]->started_ms > best->started_ms))
            best = found->replicas[i];
    return best ?: fail_null(error, REFUSED, "no other replica can take the lead");
}

static bool pass_lead(struct call *call, const Waka__Replica *successor)
{
    if (successor) {
        note(call, EVENT_REPLICA_PREFERRED, successor);
        call_answer(call, cluster, step)->id = successor->id;
    }
    return successor;
}

static bool cluster_transfer(struct call *call, GError **error)
{
    const Waka__Step *step = call->request->cluster->transfer;
    if (!check_settled(call, step->found, error))
        return false;
    if (!step->id)
        return pass_lead(call, choose_successor(step->found, error));
    const Waka__Replica *replica = find_replica(step, error);
    if (replica && replica->id != step->found->leader && !can_lead(replica))
        return fail(error, REFUSED, "replica %" PRIu64 " cannot lead: %s %s", replica->id,
                    replica->clock_is_outvoted ? "its clock is" : "it is",
                    replica->clock_is_outvoted ? "wrong" : replica->role);
    return pass_lead(call, replica);
}

static bool cluster_restart(struct call *call, GError **error)
{
    const Waka__Step *step = call->request->cluster->restart;
    const Waka__Replica *replica =
        check_settled(call, step->found, error) ? find_replica(step, error) : NULL;
    if (!replica)
        return false;
    struct headcount all = headcount_of(step->found, 0);
    struct headcount rest = headcount_of(step->found, replica->id);
    if (rest.up < all.quorum)
        return fail(error, REFUSED,
                    "restarting replica %" PRIu64 " would lose the quorum, which is %u of %u%s%s",
                    replica->id, all.quorum, all.voters, rest.up < rest.voters ? ": " : "",
                    rest.up < rest.voters ? name_the_missing(call, step) : "");
    note(call, EVENT_REPLICA_RESTARTING, replica);
    if (replica->id == step->found->leader)
        return pass_lead(call, choose_successor(step->found, error));
    call_answer(call, cluster, step)->id = step->found->leader;
    return true;
}

static bool check_alike(const Waka__Replica *replica, const Waka__Replica *first, GError **error)
{
    if (!replica_is_up(replica))
        return fail(error, WRONG_STATE,
                    "replica %" PRIu64 " does not answer, so it may be too old for a new format: "
                    "start it or remove it",
                    replica->id);
    if (replica->newest_format == first->newest_format)
        return true;
    const Waka__Replica *older = replica->newest_format < first->newest_format ? replica : first;
    return fail(error, WRONG_STATE,
                "replica %" PRIu64
                " runs version %s, which cannot read format %u: upgrade it first",
                older->id, older->version, MAX(replica->newest_format, first->newest_format));
}

static bool cluster_finalize(struct call *call, GError **error)
{
    const Waka__ClusterStatus *found = call->request->cluster->finalize->found;
    if (!check_settled(call, found, error))
        return false;
    for (size_t i = 0; i < found->n_replicas; i++)
        if (!check_alike(found->replicas[i], found->replicas[0], error))
            return false;

    Waka__Cluster cluster = *call->model->cluster;
    uint32_t format = found->replicas[0]->newest_format;
    if (format > cluster.format) {
        draft_event(call->draft, EVENT_CLUSTER_FINALIZED, cluster.name, "from format %u to %u",
                    cluster.format, format);
        cluster.format = format;
        draft_put(call->draft, KEY(CLUSTER, 0, ""), &cluster);
    }
    call_answer(call, cluster, step)->format = cluster.format;
    return true;
}

/* The verbs that are not here, a replica answers by itself. */
const struct rule cluster_rules[] = {
    {VERB_CASE(CLUSTER, ADD), "adding a replica", RULE_WRITE, LEVEL_ADMIN1, cluster_add},
    {VERB_CASE(CLUSTER, REMOVE), "removing a replica", RULE_WRITE, LEVEL_ADMIN1, cluster_remove},
    {VERB_CASE(CLUSTER, TRANSFER), "moving the lead", RULE_WRITE, LEVEL_ADMIN1, cluster_transfer},
    {VERB_CASE(CLUSTER, RESTART), "restarting a replica", RULE_WRITE, LEVEL_ADMIN1,
     cluster_restart},
    {VERB_CASE(CLUSTER, FINALIZE), "finalizing an upgrade", RULE_WRITE, LEVEL_ADMIN1,
     cluster_finalize},
    {0},
};
