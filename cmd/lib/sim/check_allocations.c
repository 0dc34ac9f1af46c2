#include "cmd/lib/sim/check_allocations.h"

#include <inttypes.h>
#include <math.h>

#include "proto/base/idioms.h"
#include "proto/error.h"
#include "proto/message.h"
#include "sched/config/accounts.h"
#include "sched/config/config.h"
#include "sched/text/hostlist.h"

/* What the jobs' records say of one account. */
struct account_book {
    int64_t held_ms, charged_ms;
};

struct run_change {
    uint64_t id;
    const Waka__JobStatus *before; /* Or NULL. */
};

struct allocation_checker {
    GHashTable *books, *saved_books; /* By account. */
    /* Of the entry being applied. */
    GArray *changes;     /* Of struct run_change. */
    GHashTable *touched; /* The Waka__Allocation from before it, or NULL, by account. */
};

static void clear_change(void *change)
{
    message_unref(((struct run_change *)change)->before);
}

struct allocation_checker *allocation_checker_new(struct arena *arena)
{
    struct allocation_checker *checker = arena_array(arena, struct allocation_checker, 1);
    checker->books = arena_table_full(arena, g_str_hash, g_str_equal, g_free, g_free);
    checker->saved_books = arena_table_full(arena, g_str_hash, g_str_equal, g_free, g_free);
    checker->changes = arena_items(arena, struct run_change);
    g_array_set_clear_func(checker->changes, clear_change);
    checker->touched =
        arena_table_full(arena, g_str_hash, g_str_equal, g_free, (GDestroyNotify)message_unref);
    return checker;
}

/* The books */

static void copy_books(GHashTable *to, GHashTable *from)
{
    g_hash_table_remove_all(to);
    GHashTableIter each;
    g_hash_table_iter_init(&each, from);
    for (void *account, *book; g_hash_table_iter_next(&each, &account, &book);)
        g_hash_table_insert(to, g_strdup(account), g_memdup2(book, sizeof(struct account_book)));
}

void allocation_checker_save(struct allocation_checker *checker)
{
    copy_books(checker->saved_books, checker->books);
}

void allocation_checker_go_back(struct allocation_checker *checker)
{
    copy_books(checker->books, checker->saved_books);
}

static const Waka__Allocation *row_of(const struct model *model, const char *account)
{
    return model_record(model, KEY(ALLOCATION, 0, account));
}

static struct account_book *open_book(struct allocation_checker *checker, const struct model *model,
                                      const char *account)
{
    if (!g_hash_table_contains(checker->touched, account))
        g_hash_table_insert(checker->touched, g_strdup(account),
                            (void *)message_ref(row_of(model, account)));
    if (!g_hash_table_contains(checker->books, account))
        g_hash_table_insert(checker->books, g_strdup(account), g_new0(struct account_book, 1));
    return g_hash_table_lookup(checker->books, account);
}

static bool is_active(const Waka__JobStatus *status)
{
    return status && (status->state == STATE(RUNNING) || status->state == STATE(SUSPENDED));
}

/* A member of an array that is made again has attempts, but no start. */
static bool starts(const Waka__JobStatus *before, const Waka__JobStatus *after)
{
    return after && (after->started_s || after->charge) &&
           after->attempt > (before ? before->attempt : 0);
}

static bool ends(const Waka__JobStatus *before, const Waka__JobStatus *after)
{
    return after && !is_active(after) && (is_active(before) || starts(before, after));
}

static void book_debits(struct allocation_checker *checker, const struct model *model,
                        const Waka__JobStatus *status, int held, int charged)
{
    for (size_t i = 0; status->charge && i < status->charge->n_debits; i++) {
        const Waka__Debit *debit = status->charge->debits[i];
        struct account_book *book = open_book(checker, model, debit->account);
        book->held_ms += held * debit->amount_ms;
        book->charged_ms += charged * debit->amount_ms;
    }
}

void allocation_checker_see(struct allocation_checker *checker, const struct model *model,
                            struct key key, const void *record)
{
    if (key.table == TABLE(ALLOCATION))
        open_book(checker, model, key.name);
    if (key.table != TABLE(JOB_STATUS) && key.table != TABLE(JOB_SPEC))
        return;
    const Waka__JobStatus *before = model_record(model, KEY(JOB_STATUS, key.number, ""));
    const Waka__JobStatus *after = key.table == TABLE(JOB_STATUS) ? record : before;
    if (is_active(before))
        book_debits(checker, model, before, -1, 0);
    if (!is_active(after) && !ends(before, after))
        return;
    book_debits(checker, model, after, is_active(after), !is_active(after));
    g_array_append_val(checker->changes, ((struct run_change){key.number, message_ref(before)}));
}

static int64_t overdraft_ms(const Waka__Allocation *row)
{
    int64_t total_ms = 0;
    for (size_t i = 0; row && i < row->n_grants; i++)
        total_ms +=
            MAX(0, row->grants[i]->used_ms + row->grants[i]->held_ms - row->grants[i]->amount_ms);
    return total_ms;
}

/* Only the runs that are found after a restore may overdraw an account. */
static bool check_overdraft(const struct model *model, const char *account,
                            const Waka__Allocation *before, GError **error)
{
    return model->cluster->recovery ||
           overdraft_ms(row_of(model, account)) <= overdraft_ms(before) ||
           fail(error, FAILED, "account %s is over its allocation", account);
}

static bool check_book(const struct account_book *book, const char *account,
                       const Waka__Allocation *row, GError **error)
{
    int64_t held_ms = 0, charged_ms = row ? row->dropped_used_ms + row->refunded_ms : 0;
    for (size_t i = 0; row && i < row->n_grants; i++) {
        const Waka__Grant *grant = row->grants[i];
        if (grant->used_ms < 0 || grant->held_ms < 0)
            return fail(error, FAILED, "account %s has used less than nothing of grant %u", account,
                        grant->id);
        held_ms += grant->held_ms;
        charged_ms += grant->used_ms;
    }
    return (held_ms == book->held_ms && charged_ms == book->charged_ms) ||
           fail(error, FAILED,
                "the allocation of %s has %" PRId64 " held and %" PRId64 " charged, but its jobs "
                "have %" PRId64 " and %" PRId64,
                account, held_ms, charged_ms, book->held_ms, book->charged_ms);
}

/* One run */

static const char *parent_of(const struct model *model, const char *account)
{
    return config_credential(model->config, CREDENTIAL_ACCOUNT, account)->account.parent;
}

static bool is_own_node(const struct model *model, const char *account, const char *node)
{
    for (; account; account = parent_of(model, account)) {
        const struct hostlist *own =
            config_credential(model->config, CREDENTIAL_ACCOUNT, account)->account.own_nodes;
        if (own && hostlist_matches(own, node))
            return true;
    }
    return g_str_equal(node, GLOBAL_NODE);
}

/* The longest name that fits wins. */
static double rate_of_gres(const struct charge_rates *rates, const char *name)
{
    size_t longest = 0;
    int64_t rate = 0;
    for (size_t i = 0; i < rates->n_gres; i++) {
        size_t length = strlen(rates->gres[i].name);
        if (length > longest && g_str_has_prefix(name, rates->gres[i].name) &&
            strchr(":", name[length])) {
            longest = length;
            rate = rates->gres[i].rate;
        }
    }
    return (double)rate;
}

/* All of a node's, if the job may share it with no other. */
static uint32_t procs_paid_for(const struct model *model, const struct job *job,
                               const Waka__Share *share)
{
    const struct config *config = model->config;
    const struct node *node = model_node(model, share->node);
    if (!node || !node->profile || !config->accounts->is_in_use)
        return share->resources->procs;
    Waka__NodeAccess access = MAX(job->spec->node_access, config_node(config, node->name)->access);
    bool is_alone = (access ?: config->node_access) >= WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
    return MAX(is_alone ? node->profile->capacity->procs : 0, share->resources->procs);
}

static double expected_rate(const struct model *model, const struct job *job)
{
    const struct credential_settings *class =
        config_credential(model->config, CREDENTIAL_CLASS, job->spec->queue);
    const struct credential_settings *qos =
        config_credential(model->config, CREDENTIAL_QOS, job->spec->qos);
    const struct charge_rates usual = {.proc = 1000};
    const struct charge_rates *rates = qos->charge_rates ?: class->charge_rates ?: &usual;
    double rate = 0;
    bool is_free = true;
    for (size_t i = 0; i < job->status->n_shares; i++) {
        const Waka__Resources *held = job->status->shares[i]->resources;
        rate += (double)rates->proc * procs_paid_for(model, job, job->status->shares[i]) +
                (double)rates->memory_gb * (double)held->memory_mb / 1024;
        for (size_t j = 0; j < held->n_gres; j++)
            rate += rate_of_gres(rates, held->gres[j]->name) * held->gres[j]->count;
        is_free &= is_own_node(model, job->spec->account, job->status->shares[i]->node);
    }
    return is_free ? 0 : rate * (double)class->charge_factor * (double)qos->charge_factor / 1e6;
}

static int64_t debited_ms(const Waka__RunCharge *charge, const char *account)
{
    int64_t total_ms = 0;
    for (size_t i = 0; i < charge->n_debits; i++)
        total_ms +=
            g_str_equal(charge->debits[i]->account, account) ? charge->debits[i]->amount_ms : 0;
    return total_ms;
}

static bool is_in_force(const Waka__Allocation *row, uint32_t id, int64_t now_s)
{
    for (size_t i = 0; row && i < row->n_grants; i++)
        if (row->grants[i]->id == id)
            return row->grants[i]->from_s <= now_s &&
                   (!row->grants[i]->until_s || now_s < row->grants[i]->until_s);
    return false;
}

/* A grant may have been made or corrected later in the same entry. */
static bool check_start(struct allocation_checker *checker, const struct model *model,
                        const struct job *job, int64_t now_s, GError **error)
{
    const Waka__RunCharge *charge = job->status->charge;
    if (fabs((double)charge->rate - expected_rate(model, job)) >= 1.001)
        return fail(error, FAILED, "job %s starts at the wrong rate", job_label(job->id).text);
    for (const char *payer = job->spec->account; payer && *payer; payer = parent_of(model, payer)) {
        open_book(checker, model, payer);
        if (g_hash_table_lookup(checker->touched, payer) &&
            debited_ms(charge, payer) != charge->amount_ms)
            return fail(error, FAILED, "job %s starts outside the allocation of %s",
                        job_label(job->id).text, payer);
    }
    for (size_t i = 0; i < charge->n_debits; i++) {
        const Waka__Debit *debit = charge->debits[i];
        if (!is_in_force(g_hash_table_lookup(checker->touched, debit->account), debit->grant,
                         now_s) &&
            !is_in_force(row_of(model, debit->account), debit->grant, now_s))
            return fail(error, FAILED, "job %s starts on an allocation that is not in force",
                        job_label(job->id).text);
    }
    return true;
}

/* A job that was requeued may have been altered or cancelled in the same entry. */
static bool has_right_amount(const struct job *job)
{
    const Waka__JobStatus *status = job->status;
    const Waka__RunCharge *charge = status->charge;
    int64_t ran_s = MAX(status->ended_s - status->started_s - status->suspended_s, 0);
    if (is_active(status))
        return !charge->is_settled && charge->amount_ms == charge->rate * job->spec->walltime_s;
    if (charge->is_waived || status->outcome == OUTCOME(NODE_LOST))
        return charge->is_settled && charge->amount_ms == 0 &&
               status->outcome != OUTCOME(SUCCEEDED);
    return charge->is_settled &&
           (!status->started_s ||
            charge->amount_ms == charge->rate * MIN(ran_s, job->spec->walltime_s));
}

static bool check_run(struct allocation_checker *checker, const struct model *model,
                      struct run_change change, int64_t now_s, GError **error)
{
    const struct job *job = model_job(model, change.id);
    if (!job || !model_has_format(model, 2))
        return true;
    const Waka__RunCharge *charge = job->status->charge;
    if (!charge || !has_right_amount(job))
        return fail(error, FAILED, "job %s is charged the wrong amount", job_label(job->id).text);
    /* A run that is found after a restore began under grants and rates that may be lost. */
    if (starts(change.before, job->status))
        return !job->status->n_shares || model->cluster->recovery ||
               check_start(checker, model, job, now_s, error);
    const Waka__RunCharge *earlier = change.before->charge;
    for (size_t i = 0; i < earlier->n_debits; i++)
        if (debited_ms(charge, earlier->debits[i]->account) != charge->amount_ms)
            return fail(error, FAILED, "job %s has left the allocation of %s",
                        job_label(job->id).text, earlier->debits[i]->account);
    return true;
}

bool allocation_checker_check(struct allocation_checker *checker, const struct model *model,
                              int64_t now_s, GError **error)
{
    bool holds = true;
    for (unsigned i = 0; holds && i < checker->changes->len; i++)
        holds = check_run(checker, model, g_array_index(checker->changes, struct run_change, i),
                          now_s, error);
    GHashTableIter each;
    g_hash_table_iter_init(&each, checker->touched);
    for (void *account, *before; holds && g_hash_table_iter_next(&each, &account, &before);)
        holds = check_overdraft(model, account, before, error) &&
                check_book(g_hash_table_lookup(checker->books, account), account,
                           row_of(model, account), error);
    g_array_set_size(checker->changes, 0);
    g_hash_table_remove_all(checker->touched);
    return holds;
}
