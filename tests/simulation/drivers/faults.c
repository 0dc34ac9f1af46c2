#include "tests/simulation/drivers/faults.h"

#include "proto/message.h"
#include "tests/simulation/cluster/nodes.h"
#include "tests/simulation/cluster/replicas.h"
#include "tests/simulation/drivers/calls.h"
#include "tests/simulation/drivers/clocks.h"
#include "tests/simulation/drivers/workload.h"
#include "tests/simulation/world/network.h"
#include "tests/simulation/world/tally.h"

#define USERS (&world.hosts[USERS_HOST])

static unsigned node_count;
static int64_t ends_ms, pace_ms;
/* A seed either changes the members or destroys a minority of them: both could lose the quorum. */
static unsigned destroyable_count;
static bool reshapes;

static struct host *any_replica(void)
{
    return one_in(2) ? replicas_leader() : replicas_choose(draw(0, 1000));
}

static struct host *any_node(void)
{
    return &world.hosts[FIRST_NODE_HOST + draw(0, node_count - 1)];
}

static struct host *any_host(void)
{
    return one_in(3) ? any_node() : any_replica();
}

/* Shorter than an election, longer, or long enough to lose a node. */
static int64_t draw_end_ms(void)
{
    static const int64_t longest_ms[] = {500, 3000, 3000, 6000, 18000};
    int64_t end_ms = world.now_ms + draw(50, longest_ms[draw(0, G_N_ELEMENTS(longest_ms) - 1)]);
    return MIN(end_ms, ends_ms);
}

static int64_t afflict(const struct host *host)
{
    int64_t end_ms = draw_end_ms();
    trace("  %s, until %.3f", host->name, end_ms / 1000.0);
    return end_ms;
}

/* The network */

static void cut(struct host *from, const struct host *to, int64_t until_ms)
{
    from->cut_until_ms[to->number] = MAX(from->cut_until_ms[to->number], until_ms);
}

/* A replica may keep its users and agents, who then hear from one that is out of date. */
static void cut_off(bool inwards, bool outwards)
{
    struct host *host = any_host();
    int64_t until_ms = afflict(host);
    bool from_all = one_in(2);
    for (unsigned i = !from_all; i < (from_all ? HOSTS : FIRST_NODE_HOST); i++) {
        cut(&world.hosts[i], host, inwards ? until_ms : 0);
        cut(host, &world.hosts[i], outwards ? until_ms : 0);
    }
}

static void isolate(void)
{
    cut_off(true, true);
}

static void deafen_or_mute(void)
{
    bool deafens = one_in(2);
    cut_off(deafens, !deafens);
}

static void split(void)
{
    int64_t sides = draw(0, (1 << HOSTS) - 1), until_ms = draw_end_ms();
    for (unsigned from = 1; from < HOSTS; from++)
        for (unsigned to = 1; to < HOSTS; to++)
            if ((sides >> from ^ sides >> to) & 1)
                cut(&world.hosts[from], &world.hosts[to], until_ms);
}

/* The nodes from one to another, or all of them, keep each other and lose all else. */
static void cut_off_rack(void)
{
    unsigned first = one_in(3) ? 0 : draw(0, node_count - 1),
             last = first ? draw(first, node_count - 1) : node_count - 1;
    int64_t until_ms = MIN(world.now_ms + draw(3000, 30000), ends_ms);
    for (unsigned inside = FIRST_NODE_HOST + first; inside <= FIRST_NODE_HOST + last; inside++) {
        for (unsigned other = 0; other < HOSTS; other++) {
            bool is_outside = other < FIRST_NODE_HOST + first || other > FIRST_NODE_HOST + last;
            cut(&world.hosts[inside], &world.hosts[other], is_outside ? until_ms : 0);
            cut(&world.hosts[other], &world.hosts[inside], is_outside ? until_ms : 0);
        }
    }
}

static void cut_at_random(void)
{
    for (unsigned from = 0; from < HOSTS; from++)
        for (unsigned to = 0; to < HOSTS; to++)
            if (one_in(4))
                cut(&world.hosts[from], &world.hosts[to], draw_end_ms());
}

static void delay(void)
{
    struct host *host = any_host();
    host->lags_until_ms = afflict(host);
}

/* Hosts */

static void pause_host(void)
{
    struct host *host = any_host();
    int64_t until_ms = afflict(host);
    if (host->up)
        host->paused_until_ms = MAX(host->paused_until_ms, until_ms);
}

/* Long enough for the others to go on to a snapshot, and for old heartbeats to pile up. */
static void pause_for_long(void)
{
    struct host *host = replicas_choose(draw(0, 1000));
    int64_t until_ms = MIN(world.now_ms + draw(10000, 30000), ends_ms);
    trace("  %s, until %.3f", host->name, until_ms / 1000.0);
    if (host->up)
        host->paused_until_ms = MAX(host->paused_until_ms, until_ms);
}

static void pause_agent(void)
{
    struct host *host = any_node();
    if (host->up)
        host->paused_until_ms =
            MAX(host->paused_until_ms, MIN(world.now_ms + draw(3000, 30000), ends_ms));
}

static void fill_disk(void)
{
    struct host *host = any_host();
    host->disk_fails_until_ms = afflict(host);
}

static void jump_clock(void)
{
    clocks_jump(one_in(8) ? USERS : any_host());
}

/* At once, or in the middle of something. */
static void crash(struct host *host)
{
    if (one_in(3))
        host_kill(host);
    else if (host->up && one_in(2))
        host->fuses[DEED_WRITE] = draw(1, 4);
    else if (host->up)
        host->fuses[DEED_SEND] = draw(1, 20);
}

static void crash_replica(void)
{
    crash(any_replica());
}

static void crash_agent(void)
{
    crash(any_node());
}

static void crash_every_replica(void)
{
    for (unsigned id = 1; id <= REPLICA_ID_MAX; id++)
        host_kill(&world.hosts[id]);
}

static void terminate(void *host)
{
    replica_terminate(host);
}

static void restart_replica(void)
{
    struct host *host = any_replica();
    later(host, 0, terminate, host);
}

static void destroy_replica(void)
{
    if (destroyable_count) {
        destroyable_count--;
        tally("fault: a replica destroyed");
        replica_retire(any_replica());
    }
}

static void reboot_node(void)
{
    struct host *host = any_node();
    node_reboot(host, one_in(3));
}

/* The operator */

static void take_step(const char *verb, Waka__Step *step)
{
    trace("  %s %s%" PRIu64, verb, step->address, step->id);
    Waka__ClusterRequest cluster = WAKA__CLUSTER_REQUEST__INIT;
    cluster.add = step; /* Every step has the same place in the oneof. */
    oneof_mark(&cluster.base, verb);
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, cluster, &cluster);
    call_as("root", &request);
}

static void add_replica(void *host)
{
    Waka__Step step = WAKA__STEP__INIT;
    step.address = ((struct host *)host)->name;
    take_step("add", &step);
}

static void change_members(void)
{
    struct host *newcomer = reshapes && one_in(2) ? replicas_start_newcomer() : NULL;
    Waka__Step step = WAKA__STEP__INIT;
    step.id = any_replica()->number;
    if (newcomer)
        later(USERS, 200, add_replica, newcomer);
    else
        take_step(reshapes && !one_in(3) ? "remove" : "transfer", &step);
}

static struct fault {
    const char *name;
    void (*strike)(void);
    unsigned weight;
} faults[] = {
    {"fault: a host cut off", isolate, 4},
    {"fault: a host cut off one way", deafen_or_mute, 3},
    {"fault: the network split in two", split, 2},
    {"fault: a rack cut off", cut_off_rack, 2},
    {"fault: an agent paused for long", pause_agent, 1},
    {"fault: paths cut at random", cut_at_random, 2},
    {"fault: delay", delay, 3},
    {"fault: a pause", pause_host, 3},
    {"fault: a long pause", pause_for_long, 1},
    {"fault: a flood", workload_flood, 1},
    {"fault: a full disk", fill_disk, 2},
    {"fault: a clock jump", jump_clock, 5},
    {"fault: a replica crashed", crash_replica, 5},
    {"fault: every replica crashed", crash_every_replica, 1},
    {"fault: a replica restarted", restart_replica, 1},
    {"fault: an agent crashed", crash_agent, 3},
    {"fault: a node rebooted", reboot_node, 1},
    {"steps asked of the cluster", change_members, 5},
    {NULL, destroy_replica, 1},
};
static unsigned total_weight;

static void strike(void *unused)
{
    if (world.now_ms >= ends_ms)
        return;
    const struct fault *fault = faults;
    for (int64_t left = draw(0, total_weight - 1); left >= fault->weight; fault++)
        left -= fault->weight;
    if (fault->name) {
        trace("%s", fault->name);
        tally(fault->name);
    }
    fault->strike();
    later(USERS, one_in(4) ? draw(0, 150) : draw(0, pace_ms), strike, NULL);
}

void faults_start(unsigned replica_count, unsigned nodes, int64_t until_ms)
{
    node_count = nodes;
    ends_ms = until_ms;
    pace_ms = draw(1000, 6000);
    reshapes = one_in(2);
    clocks_start();
    destroyable_count = reshapes ? 0 : replica_count / 2;
    network_breaks_one_in = one_in(3) ? 0 : draw(15, 200);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        faults[i].weight *= i == 0 ? draw(1, 2) : draw(0, 2);
        total_weight += faults[i].weight;
    }
    later(USERS, draw(0, pace_ms), strike, NULL);
}

/* The other faults end by themselves. */
void faults_heal(void)
{
    network_breaks_one_in = 0;
    clocks_heal();
    for (unsigned i = 0; i < HOSTS; i++)
        memset(world.hosts[i].fuses, 0, sizeof world.hosts[i].fuses);
}
