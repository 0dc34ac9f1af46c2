#include "sched/rules/cluster/revocations.h"

#include <inttypes.h>
#include <string.h>

#include "proto/auth/revocation.h"
#include "sched/model/members.h"
#include "sched/rules/cluster/invitations.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/node/node_put.h"

enum {
    NAME_BYTES_MAX = 256,
    PER_REQUEST_MAX = 1000,
    /* Single tokens stop at half of these, so that a loop over them leaves room for the rest. */
    REVOCATIONS_MAX = 100000,
    FORMAT_WITH_CODES = 2,
};

bool revocations_check_token(const struct model *model, const Waka__Token *token, GError **error)
{
    const Waka__Revocation *of_user =
        model_record(model, KEY(REVOCATION, REVOKED(USER), token->user));
    return !(model_record(model, KEY(REVOCATION, REVOKED(TOKEN), token->id)) ||
             revocation_covers(of_user, token->codes, token->issued_s)) ||
           fail(error, DENIED, "the token has been revoked");
}

Waka__Revocation *revocations_add(struct arena *arena, Waka__Revocations *list,
                                  Waka__Revocation__Kind kind, const char *name)
{
    Waka__Revocation *revocation = arena_add(arena, list, revocations);
    revocation->kind = kind;
    revocation->name = (char *)name;
    return revocation;
}

void revocations_add_kind(struct arena *arena, Waka__Revocations *list, const struct model *model,
                          Waka__Revocation__Kind kind)
{
    const Waka__Revocation *revocation;
    for (struct key key = KEY(REVOCATION, kind, "");
         (revocation = model_next(model, &key)) && revocation->kind == kind;)
        arena_append(arena, list, revocations, (Waka__Revocation *)revocation);
}

void revocations_add_removed(struct arena *arena, Waka__Revocations *list, uint64_t replica_id)
{
    revocations_add(arena, list, REVOKED(REPLICA), arena_printf(arena, "%" PRIu64, replica_id))
        ->removed = true;
}

void revocations_drop_all(struct draft *draft)
{
    for (struct key key; key = KEY(REVOCATION, 0, ""), model_next(draft->model, &key);)
        draft_delete(draft, key);
}

const char *revocations_codes_of(const struct model *model, uint64_t replica_id)
{
    g_autofree char *name = g_strdup_printf("%" PRIu64, replica_id);
    const Waka__Revocation *revocation =
        model_record(model, KEY(REVOCATION, REVOKED(REPLICA), name));
    return revocation ? revocation->codes : "";
}

bool revocations_cover_replica(const char *codes, const Waka__Replica *replica)
{
    Waka__Revocation revocation = WAKA__REVOCATION__INIT;
    revocation.codes = (char *)codes;
    return *codes && revocation_covers(&revocation, replica->certificate_codes, 0);
}

/* Revoking */

bool revokes_a_replica(const Waka__Request *request)
{
    if (request->noun_case != NOUN(TRUST) || request->trust->verb_case != VERB_CASE(TRUST, REVOKE))
        return false;
    for (size_t i = 0; i < request->trust->revoke->n_revocations; i++)
        if (request->trust->revoke->revocations[i]->kind == REVOKED(REPLICA))
            return true;
    return false;
}

/* Otherwise it would be given jobs until its silence had lasted long enough. */
static void take_out_of_service(struct call *call, const char *name)
{
    const struct node *node = model_node(call->model, name);
    if (!node) {
        call_warn(call,
                  "%s is not a node; that is as it should be only for a login host, or a node that "
                  "never joined",
                  name);
        return;
    }
    Waka__Node record = *node->record;
    record.offline = true;
    record.note = "its certificate was revoked";
    node_put(call->draft, &record, EVENT_NODE_OFFLINE,
             "was set offline: its certificate was revoked");
}

/* Only the authority's key could bring the cluster back, and that is kept elsewhere. */
static bool check_quorum_stays(const struct call *call, uint64_t id, GError **error)
{
    const Waka__ClusterStatus *found = call->request->trust->found;
    if (!found || !replica_of(found, id) || call->request->trust->force)
        return true;
    unsigned left = 0;
    for (size_t i = 0; i < found->n_replicas; i++) {
        const Waka__Replica *other = found->replicas[i];
        left += other->id != id && other->votes && replica_is_up(other) &&
                !revocations_cover_replica(revocations_codes_of(call->model, other->id), other);
    }
    struct headcount all = headcount_of(found, 0);
    return left >= all.quorum ||
           fail(error, REFUSED,
                "that would lose the quorum, which is %u of %u, until `waka renew` is run: first "
                "start or renew the other replicas, or insist with --force",
                all.quorum, all.voters);
}

static bool check_replica(struct call *call, const char *name, GError **error)
{
    if (!call_require_format(call, FORMAT_WITH_CODES, "revoking a replica's certificate", error))
        return false;
    uint64_t id = g_ascii_strtoull(name, NULL, 10);
    if (!g_str_equal(name, arena_printf(call->arena, "%" PRIu64, id)) || !id)
        return fail(error, INVALID, "'%s' is not a replica's id", name);
    if (!check_quorum_stays(call, id, error))
        return false;
    if (!member_of(call->model, id))
        call_warn(call, "the cluster has never had a replica %s", name);
    else if (!member_is_removed(call->model, id))
        call_warn(call, "replica %s is out of the cluster until it has a new certificate", name);
    return true;
}

/* The request's id is random, so nobody can know the new code beforehand. All names in one request
 * get the same. */
static char *extend_codes(const struct call *call, const char *codes)
{
    const Waka__RequestId *id = call->request->id;
    g_autofree char *seed = g_strdup_printf("%s %" PRIu64 " %" PRId64, id ? id->client : "",
                                            id ? id->sequence : 0, call->moment.now_s);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, seed, -1);
    if (strlen(codes) >= REVOCATION_CODES_MAX)
        codes += REVOCATION_CODE_DIGITS;
    return arena_printf(call->arena, "%s%.*s", codes, REVOCATION_CODE_DIGITS, digest);
}

static bool check_wanted(struct call *call, const Waka__Revocation *wanted, GError **error)
{
    if (wanted->kind < REVOKED(HOST) || wanted->kind > REVOKED(REPLICA))
        return fail(error, UNSUPPORTED, "this server does not know that kind of revocation");
    if (!*wanted->name || strlen(wanted->name) > NAME_BYTES_MAX)
        return fail(error, INVALID, "a name has 1 to %d bytes", NAME_BYTES_MAX);
    unsigned rows_max = wanted->kind == REVOKED(TOKEN) ? REVOCATIONS_MAX / 2 : REVOCATIONS_MAX;
    if (wanted->kind != REVOKED(REPLICA) && call->model->revocation_rows >= rows_max &&
        !model_record(call->model, KEY(REVOCATION, wanted->kind, wanted->name)))
        return fail(error, REFUSED, "the cluster keeps at most %u revocations%s", rows_max,
                    wanted->kind == REVOKED(TOKEN) ? "; revoke all of the user's tokens instead"
                                                   : "");
    return wanted->kind != REVOKED(REPLICA) || check_replica(call, wanted->name, error);
}

static Waka__Revocation *revoke_one(struct call *call, const Waka__Revocation *wanted)
{
    static const char *const effects[] = {[REVOKED(HOST)] = "every certificate of this host so far",
                                          [REVOKED(TOKEN)] = "the token with this id",
                                          [REVOKED(USER)] = "every token of this user so far",
                                          [REVOKED(REPLICA)] =
                                              "every certificate of this replica so far"};
    struct key key = KEY(REVOCATION, wanted->kind, wanted->name);
    const Waka__Revocation *earlier = model_record(call->model, key);
    Waka__Revocation *revocation = arena_message(call->arena, waka__revocation);
    revocation->kind = wanted->kind;
    revocation->name = wanted->name;
    revocation->revoked_by = call->caller->user;
    revocation->revoked_s = call->moment.now_s;
    if (!model_has_format(call->model, FORMAT_WITH_CODES))
        revocation->revoked_s = MAX(revocation->revoked_s, earlier ? earlier->revoked_s : 0);
    else if (wanted->kind != REVOKED(TOKEN))
        revocation->codes = extend_codes(call, earlier ? earlier->codes : "");
    draft_put(call->draft, key, revocation);
    draft_event(call->draft, EVENT_TRUST_REVOKED, wanted->name, "%s", effects[wanted->kind]);
    return revocation;
}

void revocations_revoke_host(struct call *call, const char *name)
{
    Waka__Revocation wanted = WAKA__REVOCATION__INIT;
    wanted.kind = REVOKED(HOST);
    wanted.name = (char *)name;
    revoke_one(call, &wanted);
}

static bool revoke_all(struct call *call, GError **error)
{
    const Waka__Revocations *wanted = call->request->trust->revoke;
    if (!wanted->n_revocations || wanted->n_revocations > PER_REQUEST_MAX)
        return fail(error, INVALID, "a request revokes 1 to %d things", PER_REQUEST_MAX);
    Waka__Revocations *done = call_answer(call, trust, list);
    unsigned replicas = 0;
    bool goes_by_date = false;
    for (size_t i = 0; i < wanted->n_revocations; i++) {
        const Waka__Revocation *each = wanted->revocations[i];
        if (each->kind == REVOKED(REPLICA) && ++replicas > 1)
            return fail(error, REFUSED,
                        "revoke one replica at a time, and renew it before the next, or the quorum "
                        "may be lost");
        if (!check_wanted(call, each, error))
            return false;
        arena_append(call->arena, done, revocations, revoke_one(call, each));
        if (each->kind == REVOKED(HOST))
            take_out_of_service(call, each->name);
        goes_by_date |= each->kind != REVOKED(TOKEN) && !*done->revocations[i]->codes;
    }
    if (goes_by_date)
        call_warn(call, "until `waka cluster finalize` this goes by the date of issue, and misses "
                        "what was issued under a clock that was ahead: repeat it then");
    return true;
}

/* Reading */

static void add_replicas(const struct call *call, Waka__Revocations *list)
{
    const Waka__Member *member;
    for_each_member_row (member, call->model)
        if (member->removed)
            revocations_add_removed(call->arena, list, member->id);
    revocations_add_kind(call->arena, list, call->model, REVOKED(REPLICA));
}

static bool list(struct call *call, GError **error)
{
    Waka__Revocations *all = call_answer(call, trust, list);
    for (Waka__Revocation__Kind kind = REVOKED(HOST); kind <= REVOKED(USER); kind++)
        revocations_add_kind(call->arena, all, call->model, kind);
    add_replicas(call, all);
    return true;
}

static bool look_up(struct call *call, GError **error)
{
    if (!caller_is_authority(call->caller))
        return fail(error, DENIED, "only the authority looks revocations up");
    const Waka__Revocations *wanted = call->request->trust->look_up;
    Waka__Revocations *found = call_answer(call, trust, list);
    found->incarnation = call->model->cluster->incarnation;
    found->format = call->model->cluster->format;
    add_replicas(call, found);
    for (size_t i = 0; i < wanted->n_revocations; i++) {
        const Waka__Revocation *each = wanted->revocations[i];
        void *revocation =
            (void *)model_record(call->model, KEY(REVOCATION, each->kind, each->name));
        if (revocation)
            arena_append(call->arena, found, revocations, revocation);
    }
    return true;
}

const struct rule trust_rules[] = {
    {VERB_CASE(TRUST, REVOKE), "revoking", RULE_WRITE, LEVEL_ADMIN1, revoke_all},
    {VERB_CASE(TRUST, LIST), "listing revocations", RULE_READ, LEVEL_ADMIN3, list},
    {VERB_CASE(TRUST, LOOK_UP), "looking up revocations", RULE_READ, LEVEL_USER, look_up},
    {VERB_CASE(TRUST, INVITE), "inviting hosts", RULE_WRITE, LEVEL_USER, invitations_store},
    {VERB_CASE(TRUST, JOIN), "joining", RULE_WRITE, LEVEL_USER, invitations_hand_out},
    {0},
};
