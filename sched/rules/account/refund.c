#include "sched/rules/account/refund.h"

#include "proto/base/idioms.h"
#include "sched/model/job.h"
#include "sched/policy/grants.h"
#include "sched/rules/account/listing.h"
#include "sched/text/charges.h"

/* The jobs with the highest ids are remembered. */
#define JOB_REFUNDS_KEPT 10000
#define DEBITS_MAX 10000

static const char *hours(struct call *call, int64_t charge_ms)
{
    return arena_keep(call->arena, charge_format(charge_ms), g_free);
}

/* Returns how much of `amount_ms` the grant had been charged. */
static int64_t give_back(struct call *call, const char *account, Waka__Allocation *allocation,
                         Waka__Grant *grant, int64_t amount_ms)
{
    amount_ms = MIN(amount_ms, grant->used_ms);
    grant->used_ms -= amount_ms;
    allocation->refunded_ms = MIN(allocation->refunded_ms + amount_ms, INT64_MAX / 2);
    if (amount_ms && grant_has_ended(grant, call->moment.now_s))
        call_warn(call, "%s charge-hours go back to grant %u of %s, which has ended",
                  hours(call, amount_ms), grant->id, account);
    return amount_ms;
}

static void put_refunded(struct call *call, const char *account, const Waka__Allocation *allocation,
                         int64_t amount_ms, const char *purpose)
{
    const char *note = call->request->account->refund->note;
    draft_put(call->draft, KEY(ALLOCATION, 0, account), allocation);
    draft_event(call->draft, EVENT_ALLOCATION_REFUNDED, account, "%s charge-hours%s%s%s",
                hours(call, amount_ms), purpose, *note ? ": " : "", note);
}

/* To an account */

/* The grant that would be used last gets it first. Returns how much there was to give back. */
static int64_t refund_payer(struct call *call, const char *payer, const Waka__Refund *refund)
{
    Waka__Allocation *allocation = grants_copy(call->arena, grants_of_account(call->model, payer));
    int64_t given_ms = 0;
    for (size_t i = allocation->n_grants; i-- > 0;)
        given_ms +=
            give_back(call, payer, allocation, allocation->grants[i], refund->amount_ms - given_ms);
    put_refunded(call, payer, allocation, given_ms,
                 g_str_equal(payer, refund->account)
                     ? ""
                     : arena_printf(call->arena, " for account %s", refund->account));
    return given_ms;
}

/* One above it may have had its first grant later, and so have been charged less. */
static bool refund_account(struct call *call, const Waka__Refund *refund, GError **error)
{
    const char **payers = grants_payers(call->arena, call->model, refund->account);
    if (refund->amount_ms <= 0 || refund->amount_ms > CHARGE_MS_MAX)
        return fail(error, INVALID, "a refund is an amount above 0");
    if (!*payers)
        return fail(error, NOT_FOUND, "there is no allocation for account %s", refund->account);
    for (const char **payer = payers; *payer; payer++) {
        int64_t given_ms = refund_payer(call, *payer, refund);
        if (payer == payers && given_ms < refund->amount_ms)
            return fail(error, REFUSED,
                        "account %s has been charged only %s charge-hours; a grant gives it more",
                        *payer, hours(call, given_ms));
    }
    accounts_reply_with(call, payers);
    return true;
}

/* For a job */

static void refund_debits(struct call *call, const char *payer, const Waka__Refund *refund)
{
    Waka__Allocation *allocation = grants_copy(call->arena, grants_of_account(call->model, payer));
    int64_t given_ms = 0;
    for (size_t i = 0; i < refund->n_debits; i++) {
        const Waka__Debit *debit = refund->debits[i];
        Waka__Grant *grant = grants_find(allocation, debit->grant);
        if (grant && g_str_equal(debit->account, payer))
            given_ms += give_back(call, payer, allocation, grant, debit->amount_ms);
    }
    put_refunded(call, payer, allocation, given_ms,
                 arena_printf(call->arena, " for job %s", job_label(refund->job).text));
}

static void remember_job(struct draft *draft, uint64_t id)
{
    unsigned count = 0;
    for (struct key key = KEY(JOB_REFUND, 0, ""); model_next(draft->model, &key);)
        count++;
    struct key oldest = KEY(JOB_REFUND, 0, "");
    if (count >= JOB_REFUNDS_KEPT && model_next(draft->model, &oldest))
        draft_delete(draft, KEY(JOB_REFUND, oldest.number, ""));
    Waka__JobRefund row = WAKA__JOB_REFUND__INIT;
    row.refunded_s = draft->moment.now_s;
    draft_put(draft, KEY(JOB_REFUND, id, ""), &row);
}

/* An array's refund is its members' too. */
static bool was_refunded(const struct model *model, uint64_t id)
{
    struct key member = KEY(JOB_REFUND, job_member_id(job_number(id), 0) - 1, "");
    return model_record(model, KEY(JOB_REFUND, id, "")) ||
           model_record(model, KEY(JOB_REFUND, job_number(id), "")) ||
           (!job_is_member(id) && model_next(model, &member) && job_number(member.number) == id);
}

static bool check_job(const struct model *model, const Waka__Refund *refund, GError **error)
{
    struct job_label label = job_label(refund->job);
    const struct job *job = model_job(model, refund->job);
    if (job && !job_has_ended(job->status))
        return fail(error, WRONG_STATE, "job %s has not ended", label.text);
    if (was_refunded(model, refund->job))
        return fail(error, WRONG_STATE, "job %s has been refunded already, whole or in part",
                    label.text);
    if (refund->n_debits == 0 || refund->n_debits > DEBITS_MAX)
        return fail(error, NOT_FOUND, "history has no charge to an allocation for job %s",
                    label.text);
    for (size_t i = 0; i < refund->n_debits; i++)
        if (refund->debits[i]->amount_ms < 0 ||
            !grants_of_account(model, refund->debits[i]->account))
            return fail(error, INVALID, "account %s has no such charge",
                        refund->debits[i]->account);
    return true;
}

static bool refund_job(struct call *call, const Waka__Refund *refund, GError **error)
{
    if (!check_job(call->model, refund, error))
        return false;
    GPtrArray *payers = arena_list(call->arena);
    for (size_t i = 0; i < refund->n_debits; i++) {
        char *payer = refund->debits[i]->account;
        if (g_ptr_array_find_with_equal_func(payers, payer, g_str_equal, NULL))
            continue;
        g_ptr_array_add(payers, payer);
        refund_debits(call, payer, refund);
    }
    remember_job(call->draft, refund->job);
    g_ptr_array_add(payers, NULL);
    accounts_reply_with(call, (const char *const *)payers->pdata);
    return true;
}

bool accounts_refund(struct call *call, GError **error)
{
    const Waka__Refund *refund = call->request->account->refund;
    return (refund->job ? refund_job : refund_account)(call, refund, error);
}
