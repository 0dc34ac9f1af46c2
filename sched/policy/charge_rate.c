#include "sched/policy/charge_rate.h"

#include "sched/config/accounts.h"
#include "sched/model/split.h"
#include "sched/policy/whole_nodes.h"
#include "sched/resource/gres.h"
#include "sched/text/charges.h"

/* Far above any real job's, and low enough to be multiplied by the seconds of a year. */
#define JOB_RATE_MAX INT64_C(100000000000)

#define MB_PER_GB 1024

/* A sum of rates, each times a count, and times MB_PER_GB so that memory needs no rounding. */
struct rate_sum {
    const struct charge_rates *rates;
    int64_t factors; /* The class's times the QOS's. */
    __int128 total;
};

static struct rate_sum sum_of_procs_and_memory(const struct config *config,
                                               const Waka__JobSpec *spec, struct job_size size)
{
    static const struct charge_rates usual = {.proc = RATE_SCALE};
    const struct credential_settings *class = &credential_unset, *qos = &credential_unset;
    if (config->has_charge_rates) {
        class = config_credential(config, CREDENTIAL_CLASS, spec->queue);
        qos = config_credential(config, CREDENTIAL_QOS, spec->qos);
    }
    const struct charge_rates *rates = qos->charge_rates ?: class->charge_rates ?: &usual;
    return (struct rate_sum){rates, class->charge_factor * qos->charge_factor,
                             (__int128)rates->proc * size.procs * MB_PER_GB +
                                 (__int128)rates->memory_gb * size.memory_mb};
}

/* The rate of its own type, or else that of its name without one. */
static int64_t rate_of_held(const struct charge_rates *rates, const char *name)
{
    int64_t rate = 0;
    for (size_t i = 0; i < rates->n_gres; i++) {
        if (g_str_equal(name, rates->gres[i].name))
            return rates->gres[i].rate;
        if (gres_counts_as(name, rates->gres[i].name))
            rate = rates->gres[i].rate;
    }
    return rate;
}

static int64_t rate_of_asked(const struct charge_rates *rates, const char *name)
{
    int64_t rate = rate_of_held(rates, name);
    for (size_t i = 0; i < rates->n_gres; i++)
        if (gres_counts_as(rates->gres[i].name, name))
            rate = MAX(rate, rates->gres[i].rate);
    return rate;
}

static void add_gres(struct rate_sum *sum,
                     int64_t (*rate_of)(const struct charge_rates *, const char *),
                     Waka__Gres *const *gres, size_t length, uint32_t times)
{
    for (size_t i = 0; i < length; i++)
        sum->total +=
            (__int128)rate_of(sum->rates, gres[i]->name) * gres[i]->count * times * MB_PER_GB;
}

/* Rounded up, so that nothing with a rate is free. */
static int64_t rate_of_sum(struct rate_sum sum)
{
    const int64_t scale = (int64_t)MB_PER_GB * RATE_SCALE * RATE_SCALE;
    __int128 total = MIN(sum.total, (__int128)JOB_RATE_MAX * scale);
    __int128 rate = (total * sum.factors + scale - 1) / scale;
    return (int64_t)MIN(rate, JOB_RATE_MAX);
}

int64_t charge_rate_at_most(const struct config *config, const Waka__JobSpec *spec)
{
    struct rate_sum sum = sum_of_procs_and_memory(config, spec, job_size(spec));
    add_gres(&sum, rate_of_asked, spec->tokens, spec->n_tokens, 1);
    for (size_t i = 0; i < spec->n_chunks; i++)
        for_each_need (need, spec->chunks[i])
            add_gres(&sum, rate_of_asked, need->each->gres, need->each->n_gres, need->times);
    return rate_of_sum(sum);
}

int64_t charge_rate_as_held(const struct config *config, const Waka__JobSpec *spec)
{
    struct rate_sum sum = sum_of_procs_and_memory(config, spec, job_size(spec));
    add_gres(&sum, rate_of_held, spec->chunks[0]->unit->gres, spec->chunks[0]->unit->n_gres, 1);
    return rate_of_sum(sum);
}

/* Where accounts are not in use, fairshare goes on counting what a job asks for. */
int64_t charge_extra_procs(const struct config *config, const Waka__JobSpec *spec,
                           const struct node *node, int64_t asked)
{
    return config->accounts->is_in_use && whole_node_is_taken(config, spec, node)
               ? MAX(node->profile->capacity->procs - asked, 0)
               : 0;
}

int64_t charge_extra_procs_on(const struct model *model, const Waka__JobSpec *spec,
                              Waka__Share *const *shares, size_t share_count)
{
    int64_t procs = 0;
    for (size_t i = 0; model->config->accounts->is_in_use && i < share_count; i++)
        procs += charge_extra_procs(model->config, spec, model_node(model, shares[i]->node),
                                    shares[i]->resources->procs);
    return procs;
}

int64_t charge_rate_of_procs(const struct config *config, const Waka__JobSpec *spec, int64_t procs)
{
    return rate_of_sum(sum_of_procs_and_memory(config, spec, (struct job_size){.procs = procs}));
}

static int64_t rate_with_extra_procs(const struct config *config, const Waka__JobSpec *spec,
                                     Waka__Share *const *shares, size_t share_count, int64_t procs)
{
    struct job_size size = job_split(spec) ? shares_size(shares, share_count) : job_size(spec);
    size.procs += procs;
    struct rate_sum sum = sum_of_procs_and_memory(config, spec, size);
    for (size_t i = 0; sum.rates->n_gres && i < share_count; i++)
        add_gres(&sum, rate_of_held, shares[i]->resources->gres, shares[i]->resources->n_gres, 1);
    return rate_of_sum(sum);
}

int64_t charge_rate_of_shares(const struct config *config, const Waka__JobSpec *spec,
                              Waka__Share *const *shares, size_t share_count)
{
    return rate_with_extra_procs(config, spec, shares, share_count, 0);
}

int64_t charge_rate_on(const struct model *model, const Waka__JobSpec *spec,
                       Waka__Share *const *shares, size_t share_count)
{
    return rate_with_extra_procs(model->config, spec, shares, share_count,
                                 charge_extra_procs_on(model, spec, shares, share_count));
}

bool charge_is_on_own_nodes(const struct config *config, const Waka__JobSpec *spec,
                            Waka__Share *const *shares, size_t share_count)
{
    const struct account *account = account_find(config, spec->account);
    if (!account || !account->owns_nodes)
        return false;
    for (size_t i = 0; i < share_count; i++)
        if (!g_str_equal(shares[i]->node, GLOBAL_NODE) &&
            !account_owns_node(account, shares[i]->node))
            return false;
    return true;
}
