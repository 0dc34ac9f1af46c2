#include "cmd/lib/commands/native/history/run_parts.h"

#include "sched/model/suspensions.h"
#include "sched/resource/gres.h"
#include "sched/text/charges.h"

#define UNTYPED "untyped"

static int64_t fraction_of(int64_t amount, uint64_t numerator, uint64_t denominator)
{
    return denominator ? (int64_t)((__int128)amount * numerator / denominator) : 0;
}

/* By time */

static struct run_part part_after_running(const Waka__PastRun *run, int64_t ran_s)
{
    struct run_part part = {0};
    part.amounts[RUN_PROC_S] = (int64_t)run->procs * ran_s;
    part.amounts[RUN_GPU_S] = (int64_t)run->gpus * ran_s;
    part.amounts[RUN_MEASURED_PROC_S] = run->usage ? part.amounts[RUN_PROC_S] : 0;
    return part;
}

struct run_part run_part_whole(const Waka__PastRun *run)
{
    struct run_part part = part_after_running(run, run->elapsed_s);
    part.amounts[RUN_CPU_MS] = run->usage ? (int64_t)run->usage->cpu_ms : 0;
    part.amounts[RUN_CHARGE_MS] = run->charge ? run->charge->amount_ms : 0;
    return part;
}

/* A run of no length lies within the second in which it started. */
static struct run_part part_before(const Waka__PastRun *run, int64_t time_s)
{
    if (time_s <= run->started_s)
        return (struct run_part){0};
    struct run_part whole = run_part_whole(run);
    if (time_s >= run->ended_s)
        return whole;
    int64_t ran_s =
        MIN(suspensions_ran_s(run->suspensions, time_s - run->started_s), run->elapsed_s);
    struct run_part part = part_after_running(run, ran_s);
    part.amounts[RUN_CPU_MS] = fraction_of(whole.amounts[RUN_CPU_MS], ran_s, run->elapsed_s);
    if (run->charge)
        part.amounts[RUN_CHARGE_MS] =
            MIN(charge_for(run->charge->rate, ran_s), run->charge->amount_ms);
    return part;
}

struct run_part run_part_between(const Waka__PastRun *run, int64_t from_s, int64_t until_s)
{
    struct run_part part = part_before(run, until_s), earlier = part_before(run, from_s);
    for (int measure = 0; measure < RUN_MEASURES; measure++)
        part.amounts[measure] -= earlier.amounts[measure];
    return part;
}

/* By place */

/* A stretch of a whole: from `before` to `before + own`, out of `total`. */
struct part_weight {
    uint64_t before, own, total;
};

static void next_weight(struct part_weight *weight, uint64_t own)
{
    weight->before += weight->own;
    weight->own = own;
}

static struct run_part weighted(const struct run_part *whole, struct part_weight of_gpu_time,
                                struct part_weight of_rest)
{
    struct run_part part = *whole;
    for (int measure = 0; measure < RUN_MEASURES; measure++) {
        struct part_weight weight = measure == RUN_GPU_S ? of_gpu_time : of_rest;
        int64_t amount = whole->amounts[measure];
        part.amounts[measure] = fraction_of(amount, weight.before + weight.own, weight.total) -
                                fraction_of(amount, weight.before, weight.total);
    }
    return part;
}

static void split_by_type(const struct run_part *whole, Waka__Gres *const *gres, size_t count,
                          run_part_visitor *visit, void *data)
{
    struct part_weight weight = {.total = gres_count(gres, count, GRES_GPUS)};
    if (!weight.total)
        visit(data, whole);
    for (size_t i = 0; i < count; i++) {
        const char *name = gres[i]->name;
        if (!gres[i]->count || !gres_counts_as(name, GRES_GPUS))
            continue;
        next_weight(&weight, gres[i]->count);
        struct run_part part = weighted(whole, weight, weight);
        part.gpu_type = gres_has_type(name) ? name + gres_base_length(name) + 1 : UNTYPED;
        visit(data, &part);
    }
}

/* A record of format 1 has only a count of GPUs, and is taken to have had the same on each node. */
void run_part_split_by_place(const Waka__PastRun *run, const struct run_part *whole,
                             run_part_visitor *visit, void *data)
{
    bool are_alike = run->n_node_resources != run->n_nodes;
    struct part_weight procs = {.total = are_alike ? run->n_nodes : run->procs};
    struct part_weight gpus = {.total = are_alike ? run->n_nodes : run->gpus};
    for (size_t i = 0; i < run->n_nodes; i++) {
        const Waka__Resources *held = are_alike ? NULL : run->node_resources[i];
        next_weight(&procs, held ? held->procs : 1);
        next_weight(&gpus, held ? gres_count_in(held, GRES_GPUS) : 1);
        struct run_part part = weighted(whole, gpus, procs);
        part.node = run->nodes[i];
        part.gpu_type = run->gpus && !held ? UNTYPED : "";
        split_by_type(&part, held ? held->gres : run->gres, held ? held->n_gres : run->n_gres,
                      visit, data);
    }
}
