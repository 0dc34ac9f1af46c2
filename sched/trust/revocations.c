#include "sched/trust/revocations.h"

#include <string.h>

#include "sched/nodes/presence.h"
#include "sched/rules/rules.h"

#define KIND(name) WAKA__REVOCATION__KIND__KIND_##name

enum {
    NAME_BYTES_MAX = 256,
    PER_REQUEST_MAX = 1000,
    /* No token outlasts this, so by then its revocation has nothing left to refuse. */
    TOKENS_KEPT_S = 400 * 24 * 60 * 60,
};

static bool is_revoked(const struct model *model, Waka__Revocation__Kind kind, const char *name,
                       int64_t issued_s)
{
    const Waka__Revocation *revocation = model_record(model, KEY(REVOCATION, kind, name));
    return revocation && issued_s <= revocation->revoked_s;
}

bool revocations_check_host(const struct model *model, const char *name, int64_t issued_s,
                            GError **error)
{
    return !is_revoked(model, KIND(HOST), name, issued_s) ||
           fail(error, DENIED,
                "the certificate of %s has been revoked; `waka renew` makes a new one", name);
}

bool revocations_check_token(const struct model *model, const Waka__Token *token, GError **error)
{
    return !(is_revoked(model, KIND(TOKEN), token->id, 0) ||
             is_revoked(model, KIND(USER), token->user, token->issued_s)) ||
           fail(error, DENIED, "the token has been revoked");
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
    node_put(call->draft, &record, "node.offline", "was set offline: its certificate was revoked");
}

static bool revoke_one(struct call *call, Waka__Revocation revocation, GError **error)
{
    static const char *const effects[] = {[KIND(HOST)] = "every certificate of this host so far",
                                          [KIND(TOKEN)] = "the token with this id",
                                          [KIND(USER)] = "every token of this user so far"};
    if (!revocation.kind || (size_t)revocation.kind >= G_N_ELEMENTS(effects))
        return fail(error, UNSUPPORTED, "this server does not know that kind of revocation");
    if (!*revocation.name || strlen(revocation.name) > NAME_BYTES_MAX)
        return fail(error, INVALID, "a name has 1 to %d bytes", NAME_BYTES_MAX);
    struct key key = KEY(REVOCATION, revocation.kind, revocation.name);
    const Waka__Revocation *earlier = model_record(call->model, key);
    revocation.revoked_s = MAX(call->moment.now_s, earlier ? earlier->revoked_s : 0);
    revocation.revoked_by = call->caller->user;
    draft_put(call->draft, key, &revocation);
    draft_event(call->draft, "trust.revoked", revocation.name, "%s", effects[revocation.kind]);
    if (revocation.kind == KIND(HOST))
        take_out_of_service(call, revocation.name);
    return true;
}

static Waka__Revocations *list_all(const struct call *call)
{
    Waka__Revocations *all = arena_message(call->arena, waka__revocations);
    const Waka__Revocation *revocation;
    for (struct key key = KEY(REVOCATION, 0, ""); (revocation = model_next(call->model, &key));)
        arena_append(call->arena, all, revocations, (Waka__Revocation *)revocation);
    return all;
}

static void drop_spent(const struct call *call)
{
    const Waka__Revocations *all = list_all(call);
    for (size_t i = 0; i < all->n_revocations; i++) {
        const Waka__Revocation *old = all->revocations[i];
        if (old->kind != KIND(HOST) && old->revoked_s < call->moment.now_s - TOKENS_KEPT_S)
            draft_delete(call->draft, KEY(REVOCATION, old->kind, old->name));
    }
}

static bool revoke_all(struct call *call, GError **error)
{
    const Waka__Revocations *wanted = call->request->trust->revoke;
    if (!wanted->n_revocations || wanted->n_revocations > PER_REQUEST_MAX)
        return fail(error, INVALID, "a request revokes 1 to %d things", PER_REQUEST_MAX);
    drop_spent(call);
    for (size_t i = 0; i < wanted->n_revocations; i++)
        if (!revoke_one(call, *wanted->revocations[i], error))
            return false;
    return true;
}

static bool list(struct call *call, GError **error)
{
    oneof_set(call->reply->trust, list, list_all(call));
    return true;
}

const struct rule trust_rules[] = {
    {WAKA__TRUST_REQUEST__VERB_REVOKE, "revoking", RULE_WRITE, LEVEL_ADMIN1, revoke_all},
    {WAKA__TRUST_REQUEST__VERB_LIST, "listing revocations", RULE_READ, LEVEL_ADMIN3, list},
    {0},
};
