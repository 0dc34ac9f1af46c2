#include "sched/rules/cluster/invitations.h"

#include "proto/auth/credentials.h"
#include "sched/model/timer.h"
#include "sched/rules/cluster/revocations.h"
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"

enum {
    INVITATIONS_MAX = 100000,
    SEALED_BYTES_MAX = 8192,
    NAMES_TRIED_MAX = 4,
};

static struct key key_of(struct arena *arena, int64_t expires_s, const char *token_id,
                         const char *host)
{
    return KEY(INVITATION, expires_s,
               arena_printf(arena, "%s %.*s", token_id, IDENTITY_NAME_MAX + 1, host));
}

static bool check_invitations(const struct call *call, const Waka__Invitations *asked,
                              GError **error)
{
    if (!caller_is_authority(call->caller))
        return fail(error, DENIED, "only the authority invites hosts");
    if (!g_uuid_string_is_valid(asked->token_id) || asked->expires_s <= 0 ||
        asked->n_hosts > INVITATIONS_PER_REQUEST_MAX)
        return fail(error, INVALID, "a request invites at most %d hosts, under a token's id",
                    INVITATIONS_PER_REQUEST_MAX);
    for (size_t i = 0; i < asked->n_hosts; i++)
        if (strlen(asked->hosts[i]->host) > IDENTITY_NAME_MAX ||
            asked->hosts[i]->sealed.len > SEALED_BYTES_MAX)
            return fail(error, INVALID, "the folder of %.64s is over %d bytes, or its name over %d",
                        asked->hosts[i]->host, SEALED_BYTES_MAX, IDENTITY_NAME_MAX);
    if (call->model->invitation_rows + asked->n_hosts > INVITATIONS_MAX)
        return fail(error, REFUSED, "the cluster keeps at most %d invitations, until they expire",
                    INVITATIONS_MAX);
    return call_require_format(call, 2, "a join token", error);
}

bool invitations_store(struct call *call, GError **error)
{
    const Waka__Invitations *asked = call->request->trust->invite;
    if (!check_invitations(call, asked, error))
        return false;
    const char **names = arena_array(call->arena, const char *, asked->n_hosts + 1);
    for (size_t i = 0; i < asked->n_hosts; i++) {
        names[i] = asked->hosts[i]->host;
        draft_put(call->draft, key_of(call->arena, asked->expires_s, asked->token_id, names[i]),
                  asked->hosts[i]);
    }
    g_autofree char *list = hostlist_compress(names, asked->n_hosts);
    draft_event(call->draft, EVENT_TRUST_INVITED, asked->token_id, "this join token is for %s",
                list);
    return true;
}

static bool hand_out(struct call *call, struct key key, const Waka__Invitation *invitation,
                     GError **error)
{
    if (invitation->used_s) {
        g_autofree char *date = date_format(invitation->used_s, call->moment.zone);
        return fail(error, DENIED,
                    "the join token was already used for %s, at %s. If that was not this host, "
                    "run `waka revoke --hosts %s`",
                    invitation->host, date, invitation->host);
    }
    Waka__Invitation used = WAKA__INVITATION__INIT;
    used.host = invitation->host;
    used.used_s = call->moment.now_s;
    draft_put(call->draft, key, &used);
    draft_event(call->draft, EVENT_TRUST_JOINED, used.host, "fetched its certificate");
    oneof_set(call->reply->trust, join, (Waka__Invitation *)invitation);
    return true;
}

bool invitations_hand_out(struct call *call, GError **error)
{
    const Waka__Join *asked = call->request->trust->join;
    if (call->caller->origin != ORIGIN(JOINING))
        return fail(error, DENIED, "joining needs a token from `waka invite`");
    if (!asked->n_names || asked->n_names > NAMES_TRIED_MAX)
        return fail(error, INVALID, "a host has 1 to %d names", NAMES_TRIED_MAX);
    for (size_t i = 0; i < asked->n_names; i++) {
        struct key key = key_of(call->arena, asked->expires_s, call->caller->user, asked->names[i]);
        const Waka__Invitation *invitation = model_record(call->model, key);
        if (invitation)
            return hand_out(call, key, invitation, error);
    }
    return fail(error, NOT_FOUND, "the join token is not for a host named %.64s; see --name",
                asked->names[0]);
}

bool invitations_check_caller(const Waka__Caller *caller, const Waka__Request *request,
                              GError **error)
{
    bool joins =
        request->noun_case == NOUN(TRUST) && request->trust->verb_case == VERB_CASE(TRUST, JOIN);
    return joins || caller->origin != ORIGIN(JOINING) ||
           fail(error, DENIED, "a join token is good only for `waka join`");
}

/* Rows are in the order in which they expire. */
static int64_t due_s(const struct model *model, struct moment moment)
{
    struct key first = KEY(INVITATION, 0, "");
    return model_next(model, &first) ? (int64_t)first.number : NEVER_S;
}

static void expire(struct draft *draft)
{
    for (struct key key; key = KEY(INVITATION, 0, ""),
                         model_next(draft->model, &key) &&
                             (int64_t)key.number <= draft->moment.now_s && !draft_is_full(draft);)
        draft_delete(draft, key);
}

const struct timer invitation_timer = {due_s, expire};
