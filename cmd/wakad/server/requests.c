#include "cmd/wakad/server/replica.h"

#include "cmd/wakad/server/survey.h"
#include "sched/rules/rules.h"
#include "sched/trust/revocations.h"
#include "store/store.h"

enum {
    UNHEARD_S_MAX = 60
};

static void answer_about_cluster(struct replica *replica, struct ticket *ticket)
{
    switch (ticket->request->cluster->verb_case) {
    case WAKA__CLUSTER_REQUEST__VERB_STATUS:
        survey_status(replica, ticket);
        break;
    case WAKA__CLUSTER_REQUEST__VERB_CLOCK:
        clock_poll_answer(replica, ticket);
        break;
    case WAKA__CLUSTER_REQUEST__VERB_DESCRIBE:
        survey_describe(replica, ticket);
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
        ledger_answer_locally(replica->ledger, ticket, cluster_clock_now_s(&replica->clock));
}

static void take_question(struct replica *replica, struct ticket *ticket)
{
    if (replica->questions)
        questions_take(replica->questions, ticket);
    else
        ticket_refuse(ticket, WAKA__STATUS__STATUS_UNAVAILABLE, "this replica is stopping");
}

void requests_pass_question(void *data, struct ticket *ticket)
{
    struct replica *replica = data;
    if (!ticket->request->stale) {
        router_take(replica->router, ticket);
    } else if (rule_of(ticket->request)->kind == RULE_QUESTION) {
        answer_stale(replica, ticket); /* Which refuses it. */
    } else {
        ticket->index = store_position(replica->ledger->store).applied_index;
        machine_ask(replica, ticket);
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
static bool may_be_revoked_unheard(const struct replica *replica, const struct ticket *ticket)
{
    Waka__Caller__Origin origin = ticket->caller->origin;
    bool shows_credentials =
        ticket->forwarder_id || (origin != WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST &&
                                 origin != WAKA__CALLER__ORIGIN__ORIGIN_UNKNOWN);
    return shows_credentials && replica->leaderless_since_ms &&
           uv_now(replica->loop) - replica->leaderless_since_ms > UNHEARD_S_MAX * 1000 &&
           ticket->request->noun_case != WAKA__REQUEST__NOUN_CLUSTER &&
           !is_look_up(ticket->request);
}

void requests_take(void *data, struct ticket *ticket)
{
    struct replica *replica = data;
    if (caller_is_authority(ticket->caller) && !is_for_authority(ticket->request))
        ticket_refuse(ticket, WAKA__STATUS__STATUS_DENIED, "the token names no user");
    else if (may_be_revoked_unheard(replica, ticket))
        ticket_refuse(ticket, WAKA__STATUS__STATUS_UNAVAILABLE,
                      "there has been no leader for over a minute, so even stale reads are only "
                      "for users on a replica's host");
    else if (ticket->request->noun_case == WAKA__REQUEST__NOUN_CLUSTER && !rule_of(ticket->request))
        answer_about_cluster(replica, ticket);
    else if (ticket->request->noun_case == WAKA__REQUEST__NOUN_INTEGRITY &&
             !rule_of(ticket->request))
        verifier_answer(replica->verifier, ticket);
    else if (ticket->request->noun_case == WAKA__REQUEST__NOUN_RECOVERY &&
             !rule_of(ticket->request))
        backups_answer(replica->backups, ticket);
    else if (ticket->request->noun_case == WAKA__REQUEST__NOUN_HISTORY && !rule_of(ticket->request))
        history_answer(replica->history, ticket);
    else if (rule_is_off_loop(rule_of(ticket->request)))
        take_question(replica, ticket);
    else if (ticket->request->stale)
        answer_stale(replica, ticket);
    else
        router_take(replica->router, ticket);
}
