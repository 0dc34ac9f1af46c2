/* Times the scheduling pass: `bench-pass [WORKLOAD...]`, by default all.
 *
 * For each workload it prints `NAME-cold` and `NAME-steady`, a tab, and the median in milliseconds
 * by the wall clock. A cold pass is a new leader's first, with the indexing of every record. A
 * steady one follows a minute of completions and arrivals. Both include making the plan.
 * With accounts, `NAME-member` is the leader's work on a request to add a member. Like any new
 * configuration, that makes the next pass a cold one.
 * Standard error says what the cluster was like, and gives processor time and memory. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "proto/message.h"
#include "sched/pass/pass.h"
#include "tests/bench/workload.h"

enum {
    ROUNDS = 7
};

static const struct workload workloads[] = {
    {"planning", .nodes = 1000, .queued = 10000, .depth = 500},
    {"whole", .nodes = 10000, .queued = 100000, .depth = 32, .has_policy = true},
    {"distinct", .nodes = 10000, .queued = 100000, .depth = 32, .has_policy = true,
     .fragmented = true},
    {"split", .nodes = 10000, .queued = 100000, .depth = 32, .has_policy = true, .fragmented = true,
     .splits = true},
    {"users", .nodes = 10000, .queued = 100000, .depth = 32, .has_policy = true,
     .has_many_users = true},
    {"accounts", .nodes = 10000, .queued = 100000, .depth = 32, .has_policy = true,
     .has_many_users = true, .has_accounts = true},
    {"million", .nodes = 10000, .queued = 1000000, .depth = 32, .has_policy = true},
};

struct timings {
    double wall_ms[ROUNDS], processor_ms[ROUNDS];
};

static double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* With a sign of -1 at the start, and of 1 at the end. */
static void read_clocks(struct timings *timings, int round, int sign)
{
    timings->wall_ms[round] += sign * clock_ms(CLOCK_MONOTONIC);
    timings->processor_ms[round] += sign * clock_ms(CLOCK_PROCESS_CPUTIME_ID);
}

static int compare_times(const void *left, const void *right)
{
    double left_ms = *(const double *)left, right_ms = *(const double *)right;
    return (left_ms > right_ms) - (left_ms < right_ms);
}

static double median_ms(double times_ms[ROUNDS])
{
    qsort(times_ms, ROUNDS, sizeof *times_ms, compare_times);
    return times_ms[ROUNDS / 2];
}

static void report(const struct workload *workload, const char *kind, struct timings *timings)
{
    printf("%s-%s\t%.1f\n", workload->name, kind, median_ms(timings->wall_ms));
    fflush(stdout);
    g_printerr("  %s: %.1f ms of processor time\n", kind, median_ms(timings->processor_ms));
}

static void time_steady_passes(struct bench_cluster *cluster)
{
    struct timings timings = {0};
    for (int round = 0; round < ROUNDS; round++) {
        bench_cluster_advance(cluster);
        int64_t next_pass_s;
        read_clocks(&timings, round, -1);
        const Waka__Plan *plan = planner_pass(cluster->planner, cluster->moment, &next_pass_s);
        read_clocks(&timings, round, 1);
        bench_cluster_settle(cluster, plan);
    }
    report(cluster->workload, "steady", &timings);
}

static void time_cold_passes(struct bench_cluster *cluster)
{
    struct timings timings = {0};
    for (int round = 0; round < ROUNDS; round++) {
        planner_free(cluster->planner);
        int64_t next_pass_s;
        read_clocks(&timings, round, -1);
        cluster->planner = planner_new(model_copy(cluster->model));
        message_unref(planner_pass(cluster->planner, cluster->moment, &next_pass_s));
        read_clocks(&timings, round, 1);
    }
    report(cluster->workload, "cold", &timings);
}

static void time_new_members(struct bench_cluster *cluster)
{
    struct timings timings = {0};
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *user = g_strdup_printf("newcomer%d", round);
        read_clocks(&timings, round, -1);
        struct draft *draft = bench_cluster_add_member(cluster, user);
        read_clocks(&timings, round, 1);
        draft_free(draft);
    }
    report(cluster->workload, "member", &timings);
}

/* Tuning must leave this as it was. */
static uint32_t digest_of(const struct pass *pass)
{
    uint32_t digest = 0;
    for (unsigned i = 0; i < pass->order->len; i++) {
        const struct sched_job *job = pass->order->pdata[i];
        digest = digest * 33 + job->id + job->verdict.reason + job->verdict.expected_s;
    }
    for_each_job (job, pass->map->model->active)
        for (size_t i = 0; i < job->status->n_shares; i++)
            digest = digest * 33 + job->id + g_str_hash(job->status->shares[i]->node);
    return digest;
}

static void describe(struct bench_cluster *cluster)
{
    const struct pass *pass = planner_look(cluster->planner, cluster->moment, NULL);
    unsigned booked = 0, limited = 0;
    for (unsigned i = 0; i < pass->order->len; i++) {
        const struct sched_job *job = pass->order->pdata[i];
        booked += job->verdict.reason == REASON(BOOKED);
        limited += job->verdict.reason == REASON(LIMIT);
    }
    g_printerr("  %u nodes, %d processors idle, %d jobs running; %u queued in %u shapes, "
               "%u booked, %u held by a limit; decisions %08x\n",
               pass->map->node_count, (int)pass->map->free_procs,
               g_tree_nnodes(cluster->model->active), pass->order->len,
               shapes_count(pass->job_table->shapes), booked, limited, digest_of(pass));
}

static double heap_mb(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / (1 << 20);
}

/* Takes the cluster apart, and sees how much each part gives back. */
static void weigh_and_free(struct bench_cluster *cluster)
{
    double whole_mb = heap_mb();
    planner_free(cluster->planner);
    double model_mb = heap_mb();
    cluster->planner = planner_new(model_new());
    bench_cluster_free(cluster);
    g_printerr("  memory: %.1f MB for the model and its records, %.1f MB for the planner\n",
               model_mb - heap_mb(), whole_mb - model_mb);
}

static void measure(const struct workload *workload)
{
    g_printerr("%s\n", workload->name);
    struct bench_cluster *cluster = bench_cluster_new(workload);
    time_cold_passes(cluster);
    time_steady_passes(cluster);
    if (workload->has_accounts)
        time_new_members(cluster);
    describe(cluster);
    weigh_and_free(cluster);
}

static const struct workload *find_workload(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
        if (g_str_equal(workloads[i].name, name))
            return &workloads[i];
    return NULL;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 1 && i < G_N_ELEMENTS(workloads); i++)
        measure(&workloads[i]);
    for (int i = 1; i < argc; i++) {
        const struct workload *workload = find_workload(argv[i]);
        if (!workload) {
            g_printerr(
                "usage: bench-pass [planning|whole|distinct|split|users|accounts|million]...\n");
            return 2;
        }
        measure(workload);
    }
    return 0;
}
