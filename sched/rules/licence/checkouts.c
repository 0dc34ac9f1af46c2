#include "sched/rules/licence/checkouts.h"

#include <string.h>

#include "proto/base/idioms.h"
#include "sched/model/job.h"

/* The checkouts of one licence that no job has accounted for. */
struct checkout_tally {
    Waka__OutsideUse *use;
    uint64_t count;
    GHashTable *on_host; /* Of uint64_t, by short_name(). */
};

static char *short_name(const char *host)
{
    return g_ascii_strdown(host, (gssize)strcspn(host, "."));
}

static void add_checkout(struct checkout_tally *tally, const Waka__Checkout *checkout,
                         struct arena *arena)
{
    char *host = arena_keep(arena, short_name(checkout->host), g_free);
    uint64_t *count = g_hash_table_lookup(tally->on_host, host);
    if (!count)
        g_hash_table_insert(tally->on_host, host, count = arena_array(arena, uint64_t, 1));
    *count += checkout->count;
    tally->count += checkout->count;
}

static void take_off_job(struct checkout_tally *tally, const Waka__JobStatus *status,
                         uint64_t tokens)
{
    for (size_t i = 0; tokens && i < status->n_shares; i++) {
        g_autofree char *host = short_name(status->shares[i]->node);
        uint64_t *count = g_hash_table_lookup(tally->on_host, host);
        if (!count || g_str_equal(status->shares[i]->node, GLOBAL_NODE))
            continue;
        uint64_t taken = MIN(*count, tokens);
        *count -= taken;
        tally->count -= taken;
        tokens -= taken;
    }
}

static void take_off_jobs(GHashTable *tallies, const GArray *holders)
{
    for (unsigned i = 0; holders && i < holders->len; i++) {
        const struct node_job *holder = &g_array_index(holders, struct node_job, i);
        for (size_t j = 0; j < holder->resources->n_gres; j++) {
            const Waka__Gres *tokens = holder->resources->gres[j];
            struct checkout_tally *tally = g_hash_table_lookup(tallies, tokens->name);
            if (tally)
                take_off_job(tally, holder->job->status, tokens->count);
        }
    }
}

Waka__OutsideUses *checkouts_outside(const struct model *model, const Waka__ReportCheckouts *report,
                                     struct arena *arena)
{
    Waka__OutsideUses *outside = arena_message(arena, waka__outside_uses);
    GHashTable *tallies = arena_table(arena, g_str_hash, g_str_equal);
    for (size_t i = 0; i < report->n_checkouts; i++) {
        char *licence = report->checkouts[i]->licence;
        struct checkout_tally *tally = g_hash_table_lookup(tallies, licence);
        if (!tally) {
            tally = arena_array(arena, struct checkout_tally, 1);
            tally->on_host = arena_table(arena, g_str_hash, g_str_equal);
            tally->use = arena_message(arena, waka__outside_use);
            tally->use->licence = licence;
            arena_append(arena, outside, uses, tally->use);
            g_hash_table_insert(tallies, licence, tally);
        }
        add_checkout(tally, report->checkouts[i], arena);
    }
    take_off_jobs(tallies, model_token_users(model));
    for (size_t i = 0; i < outside->n_uses; i++) {
        const struct checkout_tally *tally =
            g_hash_table_lookup(tallies, outside->uses[i]->licence);
        outside->uses[i]->count = (uint32_t)MIN(tally->count, JOB_GRES_COUNT_MAX);
    }
    return outside;
}
