#include "sched/policy/run_charge.h"

#include "proto/error.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/grants.h"
#include "sched/text/charges.h"

/* One change to what a run takes: from `before`'s debits to `after`'s amount. */
struct payment {
    struct draft *draft;
    struct arena *arena;
    int64_t started_s;
    const Waka__RunCharge *before;
    Waka__RunCharge *after;
};

static struct payment payment_of(struct draft *draft, struct arena *arena, Waka__JobStatus *status)
{
    struct payment payment = {draft, arena, status->started_s, status->charge,
                              arena_message(arena, waka__run_charge)};
    *payment.after = *payment.before;
    payment.after->n_debits = 0;
    payment.after->debits = NULL;
    status->charge = payment.after;
    return payment;
}

static Waka__Debit *find_debit(const Waka__RunCharge *charge, const char *account, uint32_t grant)
{
    for (size_t i = 0; i < charge->n_debits; i++)
        if (charge->debits[i]->grant == grant && g_str_equal(charge->debits[i]->account, account))
            return charge->debits[i];
    return NULL;
}

static void take(const struct payment *payment, const char *account, Waka__Grant *grant,
                 int64_t amount_ms)
{
    Waka__Debit *debit = find_debit(payment->after, account, grant->id);
    if (!debit) {
        debit = arena_message(payment->arena, waka__debit);
        debit->account = arena_printf(payment->arena, "%s", account);
        debit->grant = grant->id;
        arena_append(payment->arena, payment->after, debits, debit);
    }
    debit->amount_ms += amount_ms;
    *(payment->after->is_settled ? &grant->used_ms : &grant->held_ms) += amount_ms;
}

/* Returns how much the account lacked, and overdraws its last usable grant by that. */
static int64_t pay_from(const struct payment *payment, const char *account)
{
    Waka__Allocation *allocation =
        grants_copy(payment->arena, grants_of_account(payment->draft->model, account));
    Waka__Grant *last = allocation->grants[allocation->n_grants - 1];
    int64_t due_ms = payment->after->amount_ms;
    for (size_t i = 0; i < allocation->n_grants; i++) {
        Waka__Grant *grant = allocation->grants[i];
        const Waka__Debit *held = find_debit(payment->before, account, grant->id);
        if (held)
            grant->held_ms -= held->amount_ms;
        else if (grant_has_ended(grant, payment->started_s) ||
                 grant->from_s > payment->draft->moment.now_s)
            continue;
        int64_t part_ms = MIN(due_ms, grant_free_ms(grant));
        if (part_ms > 0) {
            take(payment, account, grant, part_ms);
            due_ms -= part_ms;
        }
        last = grant;
    }
    if (due_ms)
        take(payment, account, last, due_ms);
    draft_put(payment->draft, KEY(ALLOCATION, 0, account), allocation);
    return due_ms;
}

/* A payer's debits stand together. */
static bool pay_again(const struct payment *payment, GError **error)
{
    Waka__Debit *const *debits = payment->before->debits;
    for (size_t i = 0; i < payment->before->n_debits; i++) {
        if (i > 0 && g_str_equal(debits[i]->account, debits[i - 1]->account))
            continue;
        int64_t lacking_ms = pay_from(payment, debits[i]->account);
        if (lacking_ms && payment->after->amount_ms > payment->before->amount_ms) {
            g_autofree char *lacking = charge_format(lacking_ms);
            return fail(error, REFUSED,
                        "account %s lacks %s charge-hours for that walltime; grant it more first",
                        debits[i]->account, lacking);
        }
    }
    return true;
}

void run_charge_begin(struct draft *draft, struct arena *arena, const Waka__JobSpec *spec,
                      Waka__JobStatus *status)
{
    static const Waka__RunCharge nothing = WAKA__RUN_CHARGE__INIT;
    if (!model_has_format(draft->model, 2))
        return;
    const struct config *config = draft->model->config;
    Waka__RunCharge *charge = status->charge = arena_message(arena, waka__run_charge);
    charge->is_on_own_nodes =
        charge_is_on_own_nodes(config, spec, status->shares, status->n_shares);
    if (!charge->is_on_own_nodes)
        charge->rate = charge_rate_on(draft->model, spec, status->shares, status->n_shares);
    charge->amount_ms = charge_for(charge->rate, spec->walltime_s);
    if (!charge->amount_ms || !*spec->account)
        return;
    struct payment payment = {draft, arena, status->started_s, &nothing, charge};
    for (const char **payer = grants_payers(arena, draft->model, spec->account); *payer; payer++)
        pay_from(&payment, *payer);
}

bool run_charge_follow_walltime(struct draft *draft, struct arena *arena, const Waka__JobSpec *spec,
                                Waka__JobStatus *status, GError **error)
{
    if (!status->charge)
        return true;
    struct payment payment = payment_of(draft, arena, status);
    payment.after->amount_ms = charge_for(payment.after->rate, spec->walltime_s);
    return pay_again(&payment, error);
}

void run_charge_waive(struct arena *arena, Waka__JobStatus *status)
{
    if (!status->charge)
        return;
    status->charge = arena_keep(arena, g_memdup2(status->charge, sizeof *status->charge), g_free);
    status->charge->is_waived = true;
}

void run_charge_settle(struct draft *draft, struct arena *arena, const Waka__JobSpec *spec,
                       Waka__JobStatus *status)
{
    if (!status->charge || status->charge->is_settled)
        return;
    struct payment payment = payment_of(draft, arena, status);
    int64_t ran_s = status->ended_s - status->started_s - status->suspended_s;
    int64_t due_ms = payment.after->is_waived ? 0 : charge_for(payment.after->rate, MAX(ran_s, 0));
    payment.after->amount_ms = MIN(due_ms, payment.before->amount_ms);
    payment.after->is_settled = true;
    pay_again(&payment, NULL);
}
