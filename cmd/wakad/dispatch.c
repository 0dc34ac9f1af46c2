#include "cmd/wakad/replica.h"

#include "cmd/wakad/cluster/status.h"
#include "sched/rules/cluster/revocations.h"
#include "sched/rules/dispatch.h"
#include "store/store.h"

enum {
    UNHEARD_S_MAX = 60
};

static void answer_about_cluster(struct replica *replica, struct pending_request *pending)
{
    switch (pending->request->cluster->verb_case) {
    case WAKA__CLUSTER_REQUEST__VERB_STATUS:
        status_of_cluster(replica, pending);
        break;
    case WAKA__CLUSTER_REQUEST__VERB_CLOCK:
        clock_poll_answer(replica, pending);
        break;
    case WAKA__CLUSTER_REQUEST__VERB_DESCRIBE:
        status_describe(replica, pending);
        break;
    default:
        pending_refuse(pending, WAKA__STATUS__STATUS_UNSUPPORTED,
                       "this server does not know that request");
    }
}

static void answer_stale(struct replica *replica, struct pending_request *pending)
{
    const struct rule *rule = rule_of(pending->request);
    if (rule && (rule->kind == RULE_WRITE || rule->kind == RULE_AGENT))
        pending_refuse(pending, WAKA__STATUS__STATUS_INVALID, "only a read can be stale");
    else
        state_answer_locally(replica->state, pending, cluster_clock_now_s(&replica->clock));
}

static void take_question(struct replica *replica, struct pending_request *pending)
{
    if (replica->questions)
        questions_take(replica->questions, pending);
    else
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, "this replica is stopping");
}

void requests_pass_question(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    if (!pending->request->stale) {
        router_take(replica->router, pending);
    } else if (rule_of(pending->request)->kind == RULE_QUESTION) {
        answer_stale(replica, pending); /* Which refuses it. */
    } else {
        pending->index = store_position(replica->state->store).applied_index;
        machine_ask(replica, pending);
    }
}

static bool is_look_up(const Waka__Request *request)
{
    return request->noun_case == WAKA__REQUEST__NOUN_TRUST &&
           request->trust->verb_case == WAKA__TRUST_REQUEST__VERB_LOOK_UP;
}

static bool is_for_authority(const Waka__Request *request)
{
    return is_look_up(request) ||
           (request->noun_case == WAKA__REQUEST__NOUN_CLUSTER &&
            request->cluster->verb_case == WAKA__CLUSTER_REQUEST__VERB_STATUS);
}

/* A replica that hears from no leader would not hear of a revocation either. So after a while it
 * tells a certificate or token only what is needed to mend the cluster. */
static bool may_be_revoked_unheard(const struct replica *replica,
                                   const struct pending_request *pending)
{
    Waka__Caller__Origin origin = pending->caller->origin;
    bool shows_credentials =
        pending->forwarder_id || (origin != WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST &&
                                  origin != WAKA__CALLER__ORIGIN__ORIGIN_UNKNOWN);
    return shows_credentials && replica->leaderless_since_ms &&
           uv_now(replica->loop) - replica->leaderless_since_ms > UNHEARD_S_MAX * 1000 &&
           pending->request->noun_case != WAKA__REQUEST__NOUN_CLUSTER &&
           !is_look_up(pending->request);
}

void requests_take(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    if (caller_is_authority(pending->caller) && !is_for_authority(pending->request))
        pending_refuse(pending, WAKA__STATUS__STATUS_DENIED, "the token names no user");
    else if (may_be_revoked_unheard(replica, pending))
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE,
                       "there has been no leader for over a minute, so even stale reads are only "
                       "for users on a replica's host");
    else if (pending->request->noun_case == WAKA__REQUEST__NOUN_CLUSTER &&
             !rule_of(pending->request))
        answer_about_cluster(replica, pending);
    else if (pending->request->noun_case == WAKA__REQUEST__NOUN_INTEGRITY &&
             !rule_of(pending->request))
        consistency_answer(replica->consistency, pending);
    else if (pending->request->noun_case == WAKA__REQUEST__NOUN_RECOVERY &&
             !rule_of(pending->request))
        backups_answer(replica->backups, pending);
    else if (pending->request->noun_case == WAKA__REQUEST__NOUN_HISTORY &&
             !rule_of(pending->request))
        history_answer(replica->history, pending);
    else if (rule_is_off_loop(rule_of(pending->request)))
        take_question(replica, pending);
    else if (pending->request->stale)
        answer_stale(replica, pending);
    else
        router_take(replica->router, pending);
}
