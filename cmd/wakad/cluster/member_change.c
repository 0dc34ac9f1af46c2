#include "cmd/wakad/cluster/member_change.h"

#include "cmd/wakad/cluster/status.h"
#include "cmd/wakad/term.h"
#include "sched/rules/cluster/membership_ops.h"
#include "sched/rules/cluster/revocations.h"

static bool is_verb(const Waka__Request *request, Waka__ClusterRequest__VerbCase verb)
{
    return request->noun_case == NOUN(CLUSTER) && request->cluster->verb_case == verb;
}

static void on_decided(void *origin, const Waka__Reply *reply)
{
    struct pending_request *received = origin;
    const Waka__Request *request = received->request;
    if (reply->status == WAKA__STATUS__STATUS_OK &&
        (is_verb(request, VERB_CASE(CLUSTER, TRANSFER)) ||
         is_verb(request, VERB_CASE(CLUSTER, RESTART))))
        membership_pass_lead(received->replica, reply->cluster->step->id);
    pending_answer(received, reply);
}

static void on_polled(void *data, Waka__ClusterStatus *found)
{
    struct pending_request *received = data; /* A copy of it is evaluated. */
    struct replica *replica = received->replica;
    /* A copy is this function's own until it is shared. */
    scoped_message const Waka__Request *copy = message_copy(received->request);
    Waka__Step *step = (Waka__Step *)step_of(copy);
    *(step ? &step->found : &copy->trust->found) = found;
    if (step && is_verb(copy, VERB_CASE(CLUSTER, ADD)))
        step->newcomer = found->replicas[--found->n_replicas];

    struct pending_request *pending =
        pending_of_request(copy, received->caller, on_decided, received);
    if (replica->leader && replication_status(replica->replication).term == found->term)
        term_evaluate(replica, pending);
    else
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, "the leader stepped down");
}

void member_change_prepare(struct replica *replica, struct pending_request *pending)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__ClusterStatus *known = status_known(replica, arena);
    /* Nobody but an administrator may have the leader connect to an address of their choosing. */
    bool may_dial = level_of_caller(replica->state->model, pending->caller) == LEVEL_ADMIN1;
    if (is_verb(pending->request, VERB_CASE(CLUSTER, ADD)))
        status_add(arena, known, 0, may_dial ? step_of(pending->request)->address : "");
    peer_poll_take(replica->loop, replica->credentials, known, on_polled, pending);
}

void member_change_prepare_revocation(struct replica *replica, struct pending_request *pending)
{
    if (revokes_a_replica(pending->request))
        member_change_prepare(replica, pending);
    else
        term_evaluate(replica, pending);
}
