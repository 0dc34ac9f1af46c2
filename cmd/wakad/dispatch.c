#include "cmd/wakad/dispatch.h"

#include "cmd/wakad/cluster/backups.h"
#include "cmd/wakad/cluster/clock_poll.h"
#include "cmd/wakad/cluster/consistency.h"
#include "cmd/wakad/cluster/member_change.h"
#include "cmd/wakad/cluster/status.h"
#include "cmd/wakad/config_change.h"
#include "cmd/wakad/history/history.h"
#include "cmd/wakad/router.h"
#include "cmd/wakad/serial_queue.h"
#include "cmd/wakad/submit_filter.h"
#include "cmd/wakad/term.h"
#include "sched/config/config.h"
#include "sched/rules/cluster/invitations.h"
#include "sched/rules/cluster/revocations.h"
#include "sched/rules/dispatch.h"
#include "store/store.h"

enum {
    UNHEARD_S_MAX = 60
};

/* The table */

struct dispatch_row {
    /* The request's noun and verb; or no noun, and the kind of the request's rule. */
    Waka__Request__NounCase noun;
    unsigned verb;

    enum {
        ON_THIS_REPLICA, /* By `answer`. It has no rule, and needs no leader. */
        ON_LEADER,       /* By its rule, on the event loop. */
        ON_THREAD,       /* By its rule, on the leader's thread for questions. */
    } runs;
    enum {
        MAY_BE_STALE = 1,  /* Then it runs here, and not on the leader. */
        FOR_AUTHORITY = 2, /* The holder of the authority's key may ask, though it is no user. */
        FOR_REPAIR = 4,    /* See may_be_revoked_unheard(). */
    } flags;

    void (*answer)(struct replica *replica, struct pending_request *pending);
    /* On the leader, for work that is slow or needs I/O, which a rule may not do. It must end by
     * answering the request or by calling term_evaluate(). */
    void (*prepare)(struct replica *replica, struct pending_request *pending);
};

/* During an upgrade the leader may know a client's request. A peer needs to hear that we do not. */
static void answer_unknown(struct replica *replica, struct pending_request *pending)
{
    if (pending->forwarder_id || pending->request->stale)
        pending_refuse(pending, WAKA__STATUS__STATUS_UNSUPPORTED,
                       "this server does not know that request");
    else
        router_take(replica->router, pending);
}

#define VERB(noun, verb) WAKA__REQUEST__NOUN_##noun, WAKA__##noun##_REQUEST__VERB_##verb
#define ANY(kind) WAKA__REQUEST__NOUN__NOT_SET, kind

/* The first row that matches counts. An ordinary verb needs none of its own. */
static const struct dispatch_row table[] = {
    {VERB(CLUSTER, STATUS), ON_THIS_REPLICA, FOR_AUTHORITY | FOR_REPAIR, status_answer_cluster},
    {VERB(CLUSTER, DESCRIBE), ON_THIS_REPLICA, FOR_REPAIR, status_answer_self},
    {VERB(CLUSTER, CLOCK), ON_THIS_REPLICA, FOR_REPAIR, clock_poll_answer},
    {VERB(RECOVERY, BACKUP), ON_THIS_REPLICA, .answer = backups_answer},
    {VERB(INTEGRITY, EXCHANGE), ON_THIS_REPLICA, .answer = consistency_answer_exchange},
    {VERB(INTEGRITY, COMPARE), ON_THIS_REPLICA, .answer = consistency_answer_compare},
    {VERB(HISTORY, RUNS), ON_THIS_REPLICA, .answer = history_answer_query},
    {VERB(HISTORY, STEPS), ON_THIS_REPLICA, .answer = history_answer_query},
    {VERB(HISTORY, USAGE), ON_THIS_REPLICA, .answer = history_answer_query},
    {VERB(HISTORY, EVENTS), ON_THIS_REPLICA, .answer = history_answer_query},
    {VERB(HISTORY, AUDIT), ON_THIS_REPLICA, .answer = history_answer_query},
    {VERB(HISTORY, FETCH), ON_THIS_REPLICA, .answer = history_answer_fetch},

    {VERB(NODE, HEARTBEAT), ON_LEADER, .prepare = term_take_heartbeat},
    {VERB(JOB, SUBMIT), ON_LEADER, .prepare = submit_filter_prepare},
    {VERB(JOB, ALTER), ON_LEADER, .prepare = submit_filter_prepare},
    {VERB(JOB, RERUN_MEMBERS), ON_LEADER, .prepare = submit_filter_prepare},
    {VERB(POLICY, SET_QOS), ON_LEADER, .prepare = submit_filter_prepare},
    {VERB(CONFIG, APPLY), ON_LEADER, .prepare = config_change_prepare},
    {VERB(CONFIG, ROLLBACK), ON_LEADER, .prepare = config_change_prepare},
    {VERB(CONFIG, CHANGE), ON_LEADER, .prepare = config_change_prepare},
    {VERB(CONFIG, EDIT_ACCOUNT), ON_LEADER, .prepare = config_change_prepare},
    {VERB(CLUSTER, ADD), ON_LEADER, FOR_REPAIR, .prepare = member_change_prepare},
    {VERB(CLUSTER, REMOVE), ON_LEADER, FOR_REPAIR, .prepare = member_change_prepare},
    {VERB(CLUSTER, TRANSFER), ON_LEADER, FOR_REPAIR, .prepare = member_change_prepare},
    {VERB(CLUSTER, RESTART), ON_LEADER, FOR_REPAIR, .prepare = member_change_prepare},
    {VERB(CLUSTER, FINALIZE), ON_LEADER, FOR_REPAIR, .prepare = member_change_prepare},
    {VERB(TRUST, REVOKE), ON_LEADER, .prepare = member_change_prepare_revocation},
    {VERB(TRUST, LOOK_UP), ON_LEADER, MAY_BE_STALE | FOR_AUTHORITY | FOR_REPAIR},
    {VERB(TRUST, INVITE), ON_LEADER, FOR_AUTHORITY},

    {ANY(RULE_WRITE), ON_LEADER},
    {ANY(RULE_AGENT), ON_LEADER},
    {ANY(RULE_READ), ON_LEADER, MAY_BE_STALE},
    {ANY(RULE_REPORT), ON_THREAD, MAY_BE_STALE},
    {ANY(RULE_QUESTION), ON_THREAD},
};

static const struct dispatch_row *row_of(const Waka__Request *request)
{
    static const struct dispatch_row unknown = {.runs = ON_THIS_REPLICA, .answer = answer_unknown};
    const struct rule *rule = rule_of(request);
    unsigned verb = verb_of(request);
    for (const struct dispatch_row *row = table; row < table + G_N_ELEMENTS(table); row++)
        if (row->noun ? row->noun == request->noun_case && row->verb == verb
                      : rule && rule->kind == row->verb)
            return row;
    return &unknown;
}

/* On the leader */

/* The router's offer of a request to this replica. False unless it leads. */
static bool take_as_leader(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    if (!replica->leader)
        return false;
    const struct dispatch_row *row = row_of(pending->request);
    pending->is_for_thread = row->runs == ON_THREAD;
    (row->prepare ?: term_evaluate)(replica, pending);
    return true;
}

/* On the replica that received it */

static void start_question(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    if (!pending->request->stale) {
        router_take(replica->router, pending);
        return;
    }
    pending->index = store_position(replica->state->store).applied_index;
    term_ask(replica, pending);
}

/* A replica that hears from no leader would not hear of a revocation either. So after a while it
 * tells a certificate or token only what is needed to mend the cluster. */
static bool may_be_revoked_unheard(const struct replica *replica,
                                   const struct pending_request *pending)
{
    Waka__Caller__Origin origin = pending->caller->origin;
    bool shows_credentials =
        pending->forwarder_id || (origin != ORIGIN(REPLICA_HOST) && origin != ORIGIN(UNKNOWN));
    return shows_credentials && replica->leaderless_since_ms &&
           uv_now(replica->loop) - replica->leaderless_since_ms > UNHEARD_S_MAX * 1000;
}

static bool check_request(const struct replica *replica, const struct dispatch_row *row,
                          const struct pending_request *pending, GError **error)
{
    if (!invitations_check_caller(pending->caller, pending->request, error))
        return false;
    if (caller_is_authority(pending->caller) && !(row->flags & FOR_AUTHORITY))
        return fail(error, DENIED, "the token names no user");
    if (may_be_revoked_unheard(replica, pending) && !(row->flags & FOR_REPAIR))
        return fail(error, UNAVAILABLE,
                    "there has been no leader for over a minute, so even stale reads are only for "
                    "users on a replica's host");
    if (pending->request->stale && row->runs != ON_THIS_REPLICA && !(row->flags & MAY_BE_STALE))
        return fail(error, INVALID, "%s",
                    row->runs == ON_THREAD
                        ? "only the leader can answer that, so it cannot be read stale"
                        : "only a read can be stale");
    return replica->questions || fail(error, UNAVAILABLE, "this replica is stopping");
}

/* Requests that wait for a filter program take turns here too, as questions do, or one user's could
 * fill the connection to the leader. */
static bool waits_for_filter(const struct replica *replica, const struct dispatch_row *row)
{
    return row->prepare == submit_filter_prepare && replica->state->model->config->submit_filter &&
           !replica->leader;
}

static void queue_for_filter(struct replica *replica, struct pending_request *pending)
{
    g_autofree char *key = g_strconcat("filter for ", pending->caller->user, NULL);
    serial_queue_add(replica->questions, key, pending);
}

void dispatch_request(void *data, struct pending_request *pending)
{
    struct replica *replica = pending->replica = data;
    const struct dispatch_row *row = row_of(pending->request);
    g_autoptr(GError) error = NULL;
    if (!check_request(replica, row, pending, &error))
        pending_refuse(pending, error_status(error), error->message);
    else if (row->runs == ON_THIS_REPLICA)
        row->answer(replica, pending);
    else if (row->runs == ON_THREAD)
        serial_queue_add(replica->questions, pending->caller->user, pending);
    else if (waits_for_filter(replica, row))
        queue_for_filter(replica, pending);
    else if (pending->request->stale)
        state_answer_locally(replica->state, pending, cluster_clock_now_s(&replica->clock));
    else
        router_take(replica->router, pending);
}

void dispatch_start(struct replica *replica)
{
    replica->router = router_new(replica->loop, replica->credentials, take_as_leader, replica);
    replica->questions = serial_queue_new(replica->loop, start_question, replica);
    replica->config_changes = serial_queue_new(replica->loop, config_change_start, replica);
    replica->submit_filter = submit_filter_new(replica);
}

void dispatch_stop(struct replica *replica)
{
    g_clear_pointer(&replica->questions, serial_queue_close);
    g_clear_pointer(&replica->config_changes, serial_queue_close);
    g_clear_pointer(&replica->submit_filter, submit_filter_close);
    router_close(replica->router);
}
