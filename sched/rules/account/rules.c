/* The table of rules on accounts, and those that make and correct grants. An account itself is
 * changed with the configuration: see sched/rules/config/account_edits.h. */
#include <inttypes.h>

#include "sched/policy/grants.h"
#include "sched/policy/membership.h"
#include "sched/rules/account/import_usage.h"
#include "sched/rules/account/listing.h"
#include "sched/rules/account/refund.h"
#include "sched/rules/dispatch.h"
#include "sched/text/charges.h"
#include "sched/text/dates.h"

/* Every start and end of a job writes them all again. */
#define GRANTS_MAX 64
#define NOTE_BYTES_MAX 200

static bool check_write(const struct call *call, const char *note, GError **error)
{
    return call_require_format(call, 2, "an allocation", error) &&
           (strlen(note) <= NOTE_BYTES_MAX ||
            fail(error, INVALID, "a note may have at most %d bytes", NOTE_BYTES_MAX));
}

/* Such as `1000 charge-hours until 2028-01-01T00:00:00`. */
static const char *grant_text(const struct call *call, const Waka__Grant *grant)
{
    g_autofree char *hours = charge_format(grant->amount_ms);
    g_autofree char *from = date_format_iso(grant->from_s, call->moment.zone);
    g_autofree char *until = date_format_iso(grant->until_s, call->moment.zone);
    return arena_printf(call->arena, "%s charge-hours%s%s%s%s", hours,
                        grant->from_s ? " from " : "", grant->from_s ? from : "",
                        grant->until_s ? " until " : "", grant->until_s ? until : "");
}

static bool check_terms(const Waka__Grant *grant, GError **error)
{
    if (grant->amount_ms < 0 || grant->amount_ms > CHARGE_MS_MAX)
        return fail(error, INVALID, "a grant is from 0 to %" PRId64 " charge-hours",
                    CHARGE_HOURS_MAX);
    if (grant->from_s < 0 || grant->until_s < 0 || MAX(grant->from_s, grant->until_s) >= NEVER_S ||
        (grant->until_s && grant->until_s <= grant->from_s))
        return fail(error, INVALID, "a grant must begin before it ends");
    return true;
}

static bool put_allocation(struct call *call, const char *account, Waka__Allocation *allocation,
                           GError **error)
{
    if (grants_total(allocation, call->moment.now_s).granted_ms > CHARGE_MS_MAX)
        return fail(error, REFUSED, "an account's grants may add up to %" PRId64 " charge-hours",
                    CHARGE_HOURS_MAX);
    grants_sort(allocation);
    draft_put(call->draft, KEY(ALLOCATION, 0, account), allocation);
    accounts_reply_with(call, (const char *[]){account, NULL});
    return true;
}

/* Granting */

/* Drops the grant that ended first, if there are too many, and keeps its totals. */
static bool make_room(const struct call *call, Waka__Allocation *allocation, GError **error)
{
    if (allocation->n_grants < GRANTS_MAX)
        return true;
    const Waka__Grant *first = allocation->grants[0];
    if (!grant_has_ended(first, call->moment.now_s) || first->held_ms)
        return fail(error, REFUSED,
                    "an account may have %d grants that have not ended; `waka allocation correct` "
                    "can raise one",
                    GRANTS_MAX);
    allocation->dropped_amount_ms += first->amount_ms;
    allocation->dropped_used_ms += first->used_ms;
    allocation->grants[0] = allocation->grants[--allocation->n_grants];
    return true;
}

static bool grant(struct call *call, GError **error)
{
    static const Waka__Allocation none = WAKA__ALLOCATION__INIT;
    const Waka__MakeGrant *asked = call->request->account->grant;
    if (!asked->grant)
        return fail(error, INVALID, "the request has no grant");
    if (!check_write(call, asked->grant->note, error) || !check_terms(asked->grant, error))
        return false;
    if (!account_find(call->model->config, asked->account))
        return fail(error, NOT_FOUND, "there is no account %s", asked->account);
    if (grant_has_ended(asked->grant, call->moment.now_s))
        return fail(error, INVALID, "a grant of %s would have ended already",
                    grant_text(call, asked->grant));
    Waka__Allocation *allocation =
        grants_copy(call->arena, grants_of_account(call->model, asked->account) ?: &none);
    if (!make_room(call, allocation, error))
        return false;

    Waka__Grant *added = arena_message(call->arena, waka__grant);
    added->id = ++allocation->last_grant_id;
    added->amount_ms = asked->grant->amount_ms;
    added->from_s = asked->grant->from_s;
    added->until_s = asked->grant->until_s;
    added->note = asked->grant->note;
    arena_append(call->arena, allocation, grants, added);
    draft_event(call->draft, EVENT_ALLOCATION_GRANTED, asked->account, "grant %u: %s%s%s",
                added->id, grant_text(call, added), *added->note ? ": " : "", added->note);
    if (!membership_is_enforced(call->model))
        call_warn(call, "no account has members, so anybody may spend this, and anybody may run "
                        "without an account");
    return put_allocation(call, asked->account, allocation, error);
}

/* Correcting */

static bool correct(struct call *call, GError **error)
{
    const Waka__CorrectGrant *asked = call->request->account->correct;
    if (!asked->grant || !(asked->sets_amount || asked->sets_from || asked->sets_until))
        return fail(error, INVALID, "a correction needs a new amount, beginning or end");
    if (!check_write(call, asked->note, error))
        return false;
    const Waka__Allocation *stored = grants_of_account(call->model, asked->account);
    if (!stored || !grants_find(stored, asked->grant->id))
        return fail(error, NOT_FOUND, "account %s has no grant %u", asked->account,
                    asked->grant->id);

    Waka__Allocation *allocation = grants_copy(call->arena, stored);
    Waka__Grant *changed = grants_find(allocation, asked->grant->id);
    const char *before = grant_text(call, changed);
    changed->amount_ms = asked->sets_amount ? asked->grant->amount_ms : changed->amount_ms;
    changed->from_s = asked->sets_from ? asked->grant->from_s : changed->from_s;
    changed->until_s = asked->sets_until ? asked->grant->until_s : changed->until_s;
    if (!check_terms(changed, error))
        return false;
    if (asked->sets_amount && grant_free_ms(changed) < 0) {
        g_autofree char *taken = charge_format(changed->used_ms + changed->held_ms);
        return fail(error, REFUSED,
                    "%s charge-hours of that grant are used or set aside; --until now ends it",
                    taken);
    }
    draft_event(call->draft, EVENT_ALLOCATION_CORRECTED, asked->account, "grant %u: %s, was %s%s%s",
                changed->id, grant_text(call, changed), before, *asked->note ? ": " : "",
                asked->note);
    return put_allocation(call, asked->account, allocation, error);
}

static bool refund(struct call *call, GError **error)
{
    return check_write(call, call->request->account->refund->note, error) &&
           accounts_refund(call, error);
}

#define VERB(name) WAKA__ACCOUNT_REQUEST__VERB_##name

const struct rule account_rules[] = {
    {VERB(LIST), "showing accounts", RULE_REPORT, LEVEL_USER, accounts_list},
    {VERB(GRANT), "making a grant", RULE_WRITE, LEVEL_ADMIN2, grant},
    {VERB(CORRECT), "correcting a grant", RULE_WRITE, LEVEL_ADMIN2, correct},
    {VERB(REFUND), "making a refund", RULE_WRITE, LEVEL_ADMIN2, refund},
    {VERB(IMPORT_USAGE), "importing usage", RULE_WRITE, LEVEL_ADMIN2, accounts_import_usage},
    {0},
};
