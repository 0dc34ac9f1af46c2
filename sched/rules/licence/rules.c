/* The table of rules on licences, and the timer that lets reports of outside use expire.
 *
 * All reports are in one row. A poller repeats its report all day, so only its first, and the first
 * after an expiry, is an event. */
#include "sched/config/config.h"
#include "sched/model/licences.h"
#include "sched/model/timer.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/licence/checkouts.h"

enum {
    CHECKOUTS_MAX = 50000,
    VALID_S_DEFAULT = 300,
    VALID_S_MAX = 24 * 3600,
    /* For so long an expired report is still listed, so that somebody notices. */
    EXPIRED_KEEP_S = 24 * 3600,
};

static bool list(struct call *call, GError **error)
{
    oneof_set(call->reply->licence, list, licences_list(call->model, call->arena));
    return true;
}

/* Reporting */

static Waka__OutsideUses *uses_to_change(struct arena *arena, const struct model *model)
{
    const Waka__OutsideUses *stored = licences_outside_uses(model);
    Waka__OutsideUses *copy = arena_message(arena, waka__outside_uses);
    for (size_t i = 0; i < stored->n_uses; i++)
        arena_append(arena, copy, uses, stored->uses[i]);
    return copy;
}

static void replace_use(struct call *call, Waka__OutsideUses *all, Waka__OutsideUse *use)
{
    size_t place = 0;
    while (place < all->n_uses && !g_str_equal(all->uses[place]->licence, use->licence))
        place++;
    if (place == all->n_uses || all->uses[place]->has_expired)
        draft_event(call->draft, EVENT_LICENCE_REPORTED, use->licence,
                    "reports have begun, with %u in use outside the cluster", use->count);
    if (place == all->n_uses)
        arena_append(call->arena, all, uses, use);
    else
        all->uses[place] = use;
}

static bool check_report(const struct call *call, const Waka__ReportCheckouts *asked,
                         GError **error)
{
    if (!asked->n_checkouts || asked->n_checkouts > CHECKOUTS_MAX)
        return fail(error, INVALID, "a report has from 1 to %d counts", CHECKOUTS_MAX);
    if (asked->valid_s < 0 || asked->valid_s > VALID_S_MAX)
        return fail(error, INVALID, "a report may be valid for at most a day");
    for (size_t i = 0; i < asked->n_checkouts; i++) {
        const char *licence = asked->checkouts[i]->licence;
        bool is_checked = i > 0 && g_str_equal(licence, asked->checkouts[i - 1]->licence);
        if (!is_checked && config_token_count(call->model->config, licence) < 0)
            return fail(error, NOT_FOUND,
                        "there is no licence %.100s; NODECFG[GLOBAL] GRES= declares them", licence);
    }
    return call_require_format(call, 2, "a report of outside use", error);
}

static bool report(struct call *call, GError **error)
{
    const Waka__ReportCheckouts *asked = call->request->licence->report;
    if (!check_report(call, asked, error))
        return false;
    Waka__OutsideUses *all = uses_to_change(call->arena, call->model);
    const Waka__OutsideUses *reported = checkouts_outside(call->model, asked, call->arena);
    for (size_t i = 0; i < reported->n_uses; i++) {
        reported->uses[i]->reported_s = call->moment.now_s;
        reported->uses[i]->valid_s = asked->valid_s ?: VALID_S_DEFAULT;
        replace_use(call, all, reported->uses[i]);
    }
    draft_put(call->draft, OUTSIDE_USE_KEY, all);
    return true;
}

const struct rule licence_rules[] = {
    {VERB_CASE(LICENCE, LIST), "listing licences", RULE_READ, LEVEL_USER, list},
    {VERB_CASE(LICENCE, REPORT), "reporting the use of licences", RULE_WRITE, LEVEL_ADMIN2, report},
    {0},
};

/* Expiring */

/* When it expires or, if it has, when it is dropped. */
static int64_t next_step_s(const Waka__OutsideUse *use, int64_t now_s)
{
    return period_end_s(use->reported_s, use->valid_s + (use->has_expired ? EXPIRED_KEEP_S : 0),
                        now_s);
}

static int64_t due_s(const struct model *model, struct moment moment)
{
    const Waka__OutsideUses *all = licences_outside_uses(model);
    int64_t earliest_s = NEVER_S;
    for (size_t i = 0; i < all->n_uses; i++)
        earliest_s = MIN(earliest_s, next_step_s(all->uses[i], moment.now_s));
    return earliest_s;
}

static Waka__OutsideUse *expire(struct draft *draft, const Waka__OutsideUse *use)
{
    draft_event(draft, EVENT_LICENCE_EXPIRED, use->licence,
                "reports have stopped; the %u that were in use outside the cluster count as free",
                use->count);
    Waka__OutsideUse *expired = arena_message(draft->arena, waka__outside_use);
    *expired = *use;
    expired->count = 0;
    expired->has_expired = true;
    return expired;
}

static void expire_due(struct draft *draft)
{
    const Waka__OutsideUses *stored = licences_outside_uses(draft->model);
    int64_t now_s = draft->moment.now_s;
    Waka__OutsideUses left = WAKA__OUTSIDE_USES__INIT;
    for (size_t i = 0; i < stored->n_uses; i++) {
        Waka__OutsideUse *use = stored->uses[i];
        if (!use->has_expired && next_step_s(use, now_s) <= now_s)
            use = expire(draft, use);
        if (next_step_s(use, now_s) > now_s)
            arena_append(draft->arena, &left, uses, use);
    }
    if (left.n_uses)
        draft_put(draft, OUTSIDE_USE_KEY, &left);
    else
        draft_delete(draft, OUTSIDE_USE_KEY);
}

const struct timer licence_timer = {due_s, expire_due};
