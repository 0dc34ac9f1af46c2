#include "cmd/wakad/server/replica.h"

#include "cmd/wakad/server/census.h"
#include "sched/rules/rules.h"
#include "store/store.h"

static Waka__Replica *describe_member(const struct replica *replica, struct arena *arena,
                                      const struct replication_member *member)
{
    Waka__Replica *described = arena_message(arena, waka__replica);
    described->id = member->id;
    described->address = (char *)member->address;
    described->role = "unreachable";
    if (member->id == replica->id) {
        bool has_leader = replication_status(replica->replication).leader_id;
        described->role = replica->leader ? "leader" : has_leader ? "follower" : "candidate";
        described->applied_index = store_position(replica->ledger->store).applied_index;
        described->version = WAKA_VERSION;
    }
    return described;
}

static Waka__ClusterStatus *describe_cluster(const struct replica *replica, struct arena *arena)
{
    Waka__ClusterStatus *status = arena_message(arena, waka__cluster_status);
    status->leader = replication_status(replica->replication).leader_id;
    status->term = replication_status(replica->replication).term;
    status->name = replica->settings->cluster_name;
    g_autoptr(GArray) members = replication_members(replica->replication);
    for (unsigned i = 0; i < members->len; i++)
        arena_append(
            arena, status, replicas,
            describe_member(replica, arena, &g_array_index(members, struct replication_member, i)));
    return status;
}

static void describe_self(const struct replica *replica, const Waka__ClusterStatus *status,
                          struct ticket *ticket)
{
    Waka__ClusterReply cluster = WAKA__CLUSTER_REPLY__INIT;
    Waka__Reply reply = WAKA__REPLY__INIT;
    for (size_t i = 0; i < status->n_replicas; i++)
        if (status->replicas[i]->id == replica->id)
            oneof_set(&cluster, describe, status->replicas[i]);
    oneof_set(&reply, cluster, &cluster);
    ticket_answer(ticket, &reply);
}

static void answer_about_cluster(struct replica *replica, struct ticket *ticket)
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__ClusterStatus *status = describe_cluster(replica, arena);
    switch (ticket->request->cluster->verb_case) {
    case WAKA__CLUSTER_REQUEST__VERB_STATUS:
        census_take(replica->loop, replica->credentials, status, ticket);
        break;
    case WAKA__CLUSTER_REQUEST__VERB_DESCRIBE:
        describe_self(replica, status, ticket);
        break;
    default:
        ticket_refuse(ticket, WAKA__STATUS__STATUS_UNSUPPORTED,
                      "this server does not know that request");
    }
}

static void answer_stale(struct replica *replica, struct ticket *ticket)
{
    const struct rule *rule = rule_of(ticket->request);
    if (rule && (rule->kind == RULE_WRITE || rule->kind == RULE_AGENT))
        ticket_refuse(ticket, WAKA__STATUS__STATUS_INVALID, "only a read can be stale");
    else
        ledger_answer_locally(replica->ledger, ticket, g_get_real_time() / G_USEC_PER_SEC);
}

void requests_take(void *data, struct ticket *ticket)
{
    struct replica *replica = data;
    if (ticket->request->noun_case == WAKA__REQUEST__NOUN_CLUSTER && !rule_of(ticket->request))
        answer_about_cluster(replica, ticket);
    else if (ticket->request->noun_case == WAKA__REQUEST__NOUN_INTEGRITY &&
             !rule_of(ticket->request))
        verifier_answer(replica->verifier, ticket);
    else if (ticket->request->stale)
        answer_stale(replica, ticket);
    else
        router_take(replica->router, ticket);
}
