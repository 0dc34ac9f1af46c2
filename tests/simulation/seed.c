#include "tests/simulation/seed.h"

#include <malloc.h>

#include "cmd/wakad/cluster/status.h"
#include "sched/model/members.h"
#include "store/store.h"
#include "tests/simulation/checks/answers.h"
#include "tests/simulation/checks/entry_checks.h"
#include "tests/simulation/checks/runs.h"
#include "tests/simulation/cluster/replicas.h"
#include "tests/simulation/drivers/calls.h"
#include "tests/simulation/drivers/faults.h"
#include "tests/simulation/drivers/workload.h"
#include "tests/simulation/world/raft_io.h"
#include "tests/simulation/world/tally.h"

enum {
    /* Far more than every job would take, one after another. */
    RECOVERY_MS_MAX = 900000,
    /* Longer than any reservation lasts. */
    START_MS_MAX = 60000,
    HEAP_BYTES_MAX = 64 << 20,
};

static void ring(void *has_rung)
{
    *(bool *)has_rung = true;
}

static void step_through(int64_t duration_ms)
{
    bool has_rung = false;
    later(NULL, duration_ms, ring, &has_rung);
    while (!has_rung)
        world_step();
}

/* The whole cluster shares one heap. */
static void check_memory(void)
{
    struct mallinfo2 heap = mallinfo2();
    if (heap.uordblks + heap.hblkhd > HEAP_BYTES_MAX)
        breach("memory: the heap has grown past %d MB", HEAP_BYTES_MAX >> 20);
}

static void run_for(int64_t duration_ms)
{
    for (int64_t end_ms = world.now_ms + duration_ms; world.now_ms < end_ms; check_memory())
        step_through(MIN(end_ms - world.now_ms, 500));
}

static char *describe_jobs(void)
{
    for_each_job (job, entry_checks_model()->jobs)
        if (job->status->state != WAKA__JOB_STATE__JOB_STATE_COMPLETED)
            return g_strdup_printf("job %s (%s) has not finished", job_label(job->id).text,
                                   job->spec->name);
    return nodes_count_runs() ? g_strdup("an agent keeps a run that is over") : NULL;
}

static char *describe_member(const Waka__Member *member, const struct replica *leader)
{
    const struct host *host = &world.hosts[member->id];
    const struct replica *replica = replica_on(host);
    enum replication_role wanted = member->removed ? REPLICATION_ABSENT : REPLICATION_VOTER;
    if (replica_member(leader, member->id).role != wanted)
        return g_strdup_printf("%s is still being added or removed", host->name);
    if (member->removed || replica_is_retired(host) ||
        (replica && store_position(replica->state->store).effective_index == entry_checks_index()))
        return NULL;
    return g_strdup_printf("%s has not caught up", host->name);
}

/* What keeps the cluster from being at rest, in words; NULL if nothing. */
static char *describe_unrest(unsigned node_count)
{
    const struct replica *leader = replica_on(replicas_leader());
    if (!leader || !leader->leader)
        return g_strdup("there is no leader");
    if (llabs(cluster_clock_now_s(&leader->clock) - world_true_time_s()) > 1)
        return g_strdup("the leader has the wrong time");
    if (calls_unanswered())
        return g_strdup("a request has no answer");
    for (unsigned i = FIRST_NODE_HOST; i < FIRST_NODE_HOST + node_count; i++) {
        const struct node *node = model_node(entry_checks_model(), world.hosts[i].name);
        if (!world.hosts[i].up || !node || node->record->lost)
            return g_strdup_printf("%s has not returned", world.hosts[i].name);
    }
    char *unrest = describe_jobs();
    const Waka__Member *member;
    for_each_member_row (member, entry_checks_model())
        unrest = unrest ?: describe_member(member, leader);
    return unrest;
}

static void await_rest(unsigned node_count)
{
    int64_t deadline_ms = world.now_ms + RECOVERY_MS_MAX;
    for (;;) {
        run_for(500);
        g_autofree char *unrest = describe_unrest(node_count);
        if (!unrest)
            return;
        if (world.now_ms > deadline_ms) {
            workload_ask_why_all();
            run_for(1000);
            breach("%d s after the faults were healed, %s", RECOVERY_MS_MAX / 1000, unrest);
        }
        if (!calls_unanswered())
            workload_release_all();
    }
}

static bool has_begun(const char *name)
{
    const struct effect *effect = entry_checks_effect(name);
    const struct job *job = effect ? model_job(entry_checks_model(), effect->job_id) : NULL;
    return effect && (!job || job->status->started_s);
}

/* The cluster is idle and well, so a job must start, whatever happened before and whoever floods.
 */
static void try_small_job(void)
{
    calls_forget_time();
    if (one_in(3))
        workload_flood();
    const char *name = workload_submit_small();
    for (int64_t deadline_ms = world.now_ms + START_MS_MAX; !has_begun(name); run_for(500))
        if (world.now_ms > deadline_ms)
            breach("with every fault healed, %s %s", name,
                   entry_checks_effect(name) ? "does not start" : "is refused");
}

/* Everything is freed, so that a sanitizer can find the product's leaks. */
static void shut_down(void)
{
    nodes_stop();
    for (unsigned id = 1; id <= REPLICA_ID_MAX; id++) {
        if (replica_on(&world.hosts[id]))
            entry_checks_compare_state(replica_on(&world.hosts[id])->state);
        replica_retire(&world.hosts[id]);
    }
    while (world_step())
        continue;
    answers_end();
    runs_end();
    entry_checks_end();
    raft_io_end();
}

void seed_play(uint64_t seed, const char *directory, bool traces)
{
    world_begin(seed, directory, traces);
    entry_checks_begin();
    unsigned replica_count = seed % 2 ? 3 : 5;
    struct simulated_site site = site_draw();
    int64_t faults_ms = draw(10000, 30000);
    trace("%u replicas, and %u nodes of %u processors", replica_count, site.hardware.node_count,
          site.hardware.procs);

    replicas_found(replica_count);
    nodes_start(site.hardware, call_take_reply);
    calls_use_agents(site.hardware.node_count);
    workload_start(&site, faults_ms);
    faults_start(replica_count, site.hardware.node_count, faults_ms);
    run_for(faults_ms);

    trace("the faults are healed");
    faults_heal();
    await_rest(site.hardware.node_count);
    try_small_job();
    await_rest(site.hardware.node_count);
    trace("at rest; the digest of the run is %016" PRIx64, world.digest);
    shut_down();
    if (world.history_is_lost)
        tally("seeds in which history went with the last replica that had it");
    tally(replica_count == 3 ? "seeds passed on three replicas" : "seeds passed on five replicas");
}
