/* Jobs whose tasks are split freely: against brute force on small random cases. */
#include "proto/base/run_tasks.h"
#include "sched/model/job_request.h"
#include "tests/unit/place/fixture.h"

enum {
    NODES = 5,
    CASES = 3000,
};

struct split_case {
    int procs[NODES], memory_mb[NODES];
    int tasks, procs_per_task, tasks_per_node, nodes_min, nodes_max, node_mb;
    int included; /* A node, or -1. */
};

static int between(GRand *random, int low, int high)
{
    return g_rand_int_range(random, low, high + 1);
}

static struct split_case draw_case(GRand *random)
{
    struct split_case plain = {.nodes_min = between(random, 1, 3)};
    for (int i = 0; i < NODES; i++) {
        plain.procs[i] = between(random, 1, 9);
        plain.memory_mb[i] = between(random, 1, 9);
    }
    plain.nodes_max = plain.nodes_min + between(random, 0, 2);
    plain.tasks = plain.nodes_min + between(random, 1, 9);
    plain.procs_per_task = between(random, 1, 2);
    plain.tasks_per_node =
        between(random, 0, 2) ? 0 : (plain.tasks - 1) / plain.nodes_max + between(random, 1, 2);
    plain.node_mb = between(random, 0, 4);
    plain.included = between(random, 0, 2) ? -1 : between(random, 0, NODES - 1);
    return plain;
}

static int tasks_on(const struct split_case *plain, int node)
{
    int tasks =
        plain->memory_mb[node] < plain->node_mb ? 0 : plain->procs[node] / plain->procs_per_task;
    return MIN(tasks, plain->tasks_per_node ?: tasks);
}

/* Of all sets of nodes that hold the job; 0 if none does. */
static int most_nodes_by_brute_force(const struct split_case *plain)
{
    int most = 0;
    for (unsigned set = 1; set < 1U << NODES; set++) {
        int count = __builtin_popcount(set), tasks = 0;
        bool is_usable = plain->included < 0 || set >> plain->included & 1;
        for (int node = 0; node < NODES; node++) {
            tasks += set >> node & 1 ? tasks_on(plain, node) : 0;
            is_usable &= !(set >> node & 1) || tasks_on(plain, node);
        }
        if (is_usable && tasks >= plain->tasks && count >= plain->nodes_min &&
            count <= MIN(plain->nodes_max, plain->tasks))
            most = MAX(most, count);
    }
    return most;
}

static uint64_t add_case(struct fixture *fixture, const struct split_case *plain)
{
    for (int i = 0; i < NODES; i++)
        fixture_node(fixture, arena_printf(fixture->arena, "n%d", i),
                     fixture_resources(fixture, plain->procs[i], plain->memory_mb[i], NULL), NULL);
    Waka__ResourceRequest request = WAKA__RESOURCE_REQUEST__INIT;
    request.splits_freely = true;
    request.tasks = plain->tasks;
    request.tasks_per_node = plain->tasks_per_node;
    request.nodes_min = plain->nodes_min;
    request.nodes_max = plain->nodes_max;
    request.per_task = fixture_resources(fixture, plain->procs_per_task, 0, NULL);
    request.per_node = fixture_resources(fixture, 0, plain->node_mb, NULL);
    if (plain->included >= 0)
        request.included_hosts = arena_printf(fixture->arena, "n%d", plain->included);
    Waka__JobSpec spec = {.request = &request};
    g_assert_true(job_request_expand(fixture->arena, &spec, NULL));
    return fixture_job(fixture, "ann", (Waka__Chunk *[]){spec.chunks[0], NULL});
}

static void check_placement(struct fixture *fixture, const struct split_case *plain,
                            const Waka__JobSpec *spec)
{
    Waka__Share **shares;
    size_t count = placement_to_shares(fixture->map, &fixture->placement, fixture->arena, &shares);
    g_autofree uint32_t *tasks = run_tasks_on_nodes(spec, shares, count);
    int total = 0;
    bool has_included = plain->included < 0;
    for (size_t i = 0; i < count; i++) {
        int node = shares[i]->node[1] - '0';
        g_assert_cmpint(tasks[i], >=, 1);
        g_assert_cmpint(tasks[i], <=, tasks_on(plain, node));
        g_assert_cmpint(shares[i]->resources->procs, ==, (int64_t)tasks[i] * plain->procs_per_task);
        g_assert_cmpint(shares[i]->resources->memory_mb, ==, plain->node_mb);
        has_included |= node == plain->included;
        total += (int)tasks[i];
    }
    g_assert_cmpint(total, ==, plain->tasks);
    g_assert_true(has_included);
}

static void a_job_gets_the_most_nodes_that_brute_force_finds(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int placed = 0;
    for (int i = 0; i < CASES; i++) {
        struct split_case plain = draw_case(random);
        g_autoptr(Fixture) fixture = fixture_new("");
        uint64_t id = add_case(fixture, &plain);
        fixture_open(fixture);
        const struct sched_job *job = job_table_find(fixture->table, id);
        struct fit_query query = fit_query_at(fixture->map, job, NOW_S);
        bool fits = select_nodes(&query, NULL, &fixture->placement);
        g_assert_cmpint(fits ? fixture->placement.count : 0, ==, most_nodes_by_brute_force(&plain));
        if (fits)
            check_placement(fixture, &plain, job->demand.spec);
        placed += fits;
    }
    g_assert_cmpint(placed, >, CASES / 4);
    g_assert_cmpint(placed, <, CASES * 3 / 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/split/brute-force", a_job_gets_the_most_nodes_that_brute_force_finds);
    return g_test_run();
}
