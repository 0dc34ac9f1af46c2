/* Choosing nodes: against brute force on small random cases, at size, and under a strategy. */
#include "sched/place/earliest_start.h"
#include "sched/place/select_strategy.h"
#include "tests/unit/place/fixture.h"

static bool select_now(struct fixture *fixture, uint64_t id)
{
    struct fit_query query = fit_query_at(fixture->map, job_table_find(fixture->table, id), NOW_S);
    return select_nodes(&query, NULL, &fixture->placement);
}

/* Random cases */

enum {
    NODES_MAX = 4,
    CHUNKS_MAX = 8,
    CASES = 6000,
};

struct plain_amount {
    int procs, memory_mb, a100, h100, any_gpu;
};

struct plain_case {
    int node_count, chunk_count;
    int fast_slots_max; /* A quota over all fast nodes; 0 if there is none. */
    struct {
        struct plain_amount room;
        bool fast, takes_one_unit;
    } nodes[NODES_MAX];
    struct {
        struct plain_amount unit;
        int count;
        bool spread, fast;
    } chunks[CHUNKS_MAX];
};

static int between(GRand *random, int low, int high)
{
    return g_rand_int_range(random, low, high + 1);
}

static bool one_in(GRand *random, int count)
{
    return between(random, 1, count) == 1;
}

/* Chunks are added until they come close to filling the nodes, where the answer is hardest. */
static struct plain_case draw_case(GRand *random)
{
    struct plain_case plain = {between(random, 2, NODES_MAX)};
    int procs_left = 0;
    bool has_gpus = one_in(random, 3);
    for (int i = 0; i < plain.node_count; i++) {
        plain.nodes[i].room = (struct plain_amount){between(random, 4, 9), between(random, 4, 9),
                                                    has_gpus * between(random, 0, 2),
                                                    has_gpus * between(random, 1, 2)};
        plain.nodes[i].fast = !one_in(random, 3);
        plain.nodes[i].takes_one_unit = one_in(random, 20);
        procs_left += plain.nodes[i].room.procs;
    }
    plain.fast_slots_max = one_in(random, 5) ? between(random, procs_left / 2, procs_left) : 0;
    int count_max = between(random, 1, 4);
    for (int i = 0; i < CHUNKS_MAX && procs_left > 2; i = ++plain.chunk_count) {
        struct plain_amount *unit = &plain.chunks[i].unit;
        *unit =
            (struct plain_amount){between(random, 1, MIN(procs_left, 4)), between(random, 0, 3)};
        if (has_gpus && one_in(random, 2))
            *(int *[]){&unit->a100, &unit->h100, &unit->any_gpu}[between(random, 0, 2)] = 1;
        plain.chunks[i].count = between(random, 1, MIN(count_max, procs_left / unit->procs));
        plain.chunks[i].spread = unit->procs > 1 && one_in(random, 5);
        plain.chunks[i].fast = one_in(random, 5);
        procs_left -= plain.chunks[i].count * unit->procs;
    }
    return plain;
}

static Waka__Resources *resources_of(struct fixture *fixture, struct plain_amount plain)
{
    Waka__Resources *resources = fixture_resources(fixture, plain.procs, plain.memory_mb, NULL);
    const char *const names[] = {"gpus:a100", "gpus:h100", "gpus"};
    const int counts[] = {plain.a100, plain.h100, plain.any_gpu};
    for (int i = 0; i < 3; i++)
        if (counts[i])
            gres_add(fixture->arena, resources, names[i], counts[i]);
    return resources;
}

static struct fixture *fixture_of(const struct plain_case *plain)
{
    g_autoptr(GString) config = g_string_new(NULL);
    for (int i = 0; i < plain->node_count; i++)
        if (plain->nodes[i].takes_one_unit)
            g_string_append_printf(config, "NODECFG[n%d] ACCESS=SINGLETASK\n", i);
    if (plain->fast_slots_max)
        g_string_append_printf(config,
                               "{\nname q\nenabled TRUE\nlimit hosts @fast to slots=%d\n}\n",
                               plain->fast_slots_max);
    struct fixture *fixture = fixture_new(config->str);
    for (int i = 0; i < plain->node_count; i++)
        fixture_node(fixture, arena_printf(fixture->arena, "n%d", i),
                     resources_of(fixture, plain->nodes[i].room),
                     plain->nodes[i].fast ? "fast" : NULL);
    Waka__Chunk *chunks[CHUNKS_MAX + 1] = {0};
    for (int i = 0; i < plain->chunk_count; i++)
        chunks[i] = fixture_chunk(fixture, plain->chunks[i].count,
                                  resources_of(fixture, plain->chunks[i].unit),
                                  plain->chunks[i].spread, plain->chunks[i].fast ? "fast" : NULL);
    fixture_job(fixture, "ann", chunks);
    fixture_open(fixture);
    return fixture;
}

/* Brute force: every node for every unit. */

struct node_load {
    struct plain_amount used;
    int units, spread_units;
};

struct loads {
    struct node_load on[NODES_MAX];
    int fast_slots;
};

static bool add_unit(const struct plain_case *plain, struct loads *loads, int chunk, int node)
{
    struct plain_amount unit = plain->chunks[chunk].unit, room = plain->nodes[node].room;
    struct node_load *load = &loads->on[node];
    struct plain_amount *used = &load->used;
    *used = (struct plain_amount){used->procs + unit.procs, used->memory_mb + unit.memory_mb,
                                  used->a100 + unit.a100, used->h100 + unit.h100,
                                  used->any_gpu + unit.any_gpu};
    load->units++;
    load->spread_units += plain->chunks[chunk].spread;
    loads->fast_slots += plain->nodes[node].fast * unit.procs;
    return used->procs <= room.procs && used->memory_mb <= room.memory_mb &&
           used->a100 <= room.a100 && used->h100 <= room.h100 &&
           used->a100 + used->h100 + used->any_gpu <= room.a100 + room.h100 &&
           load->spread_units <= 1 && (load->units == 1 || !plain->nodes[node].takes_one_unit) &&
           (plain->nodes[node].fast || !plain->chunks[chunk].fast) &&
           (!plain->fast_slots_max || loads->fast_slots <= plain->fast_slots_max);
}

/* Whether the loads are those of the placement, with a type for every GPU. */
static bool are_loads_of(struct fixture *fixture, const struct loads *loads)
{
    unsigned used_nodes = 0;
    for (int node = 0; node < NODES_MAX; node++)
        used_nodes += loads->on[node].units > 0;
    bool same = used_nodes == fixture->placement.count;
    for_each_part (part, &fixture->placement) {
        struct plain_amount used = loads->on[part->host->node->index].used;
        g_autoptr(Arena) arena = arena_new();
        const Waka__Resources *got = kinds_unpack(&fixture->map->kinds, part->amount, arena);
        int a100 = (int)gres_count_in(got, "gpus:a100"),
            h100 = (int)gres_count_in(got, "gpus:h100");
        same &= (int)got->procs == used.procs && (int)got->memory_mb == used.memory_mb &&
                a100 >= used.a100 && h100 >= used.h100 &&
                a100 + h100 == used.a100 + used.h100 + used.any_gpu &&
                amount_units(part->host->capacity, part->amount, 1, fixture->map->kinds.count);
    }
    return same;
}

/* Any arrangement; or with a fixture, one that is its placement. Units of a chunk are alike, so
 * they go on nodes in order. */
static bool has_arrangement(const struct plain_case *plain, struct loads loads, int chunk,
                            int placed, int first_node, struct fixture *fixture)
{
    if (chunk == plain->chunk_count)
        return !fixture || are_loads_of(fixture, &loads);
    if (placed == plain->chunks[chunk].count)
        return has_arrangement(plain, loads, chunk + 1, 0, 0, fixture);
    for (int node = first_node; node < plain->node_count; node++) {
        struct loads more = loads;
        if (add_unit(plain, &more, chunk, node) &&
            has_arrangement(plain, more, chunk, placed + 1, node, fixture))
            return true;
    }
    return false;
}

static bool fits_chunk_by_chunk(struct fixture *fixture)
{
    struct fit_query query = fit_query_at(fixture->map, job_table_find(fixture->table, 1), NOW_S);
    query.search_steps_left = &(int64_t){0};
    return select_nodes(&query, NULL, &fixture->placement);
}

static void chunks_are_placed_whenever_brute_force_can(void)
{
    int fitting = 0, by_search = 0;
    for (int seed = 0; seed < CASES; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct plain_case plain = draw_case(random);
        g_autoptr(Fixture) fixture = fixture_of(&plain);
        bool fits = has_arrangement(&plain, (struct loads){0}, 0, 0, 0, NULL);
        bool placed = select_now(fixture, 1);
        if (placed != fits ||
            (placed && !has_arrangement(&plain, (struct loads){0}, 0, 0, 0, fixture)))
            g_error("seed %d: it %s, and got '%s'", seed, fits ? "fits" : "does not fit",
                    fixture_placement_text(fixture));
        fitting += fits;
        by_search += fits && !fits_chunk_by_chunk(fixture);
    }
    g_test_message("%d of %d cases fit, %d only by the search", fitting, CASES, by_search);
    g_assert_cmpint(MIN(fitting, CASES - fitting), >, CASES / 10);
    g_assert_cmpint(by_search, >, 50);
}

/* At size */

static void a_large_tight_case_is_decided_within_the_limit(void)
{
    for (int extra = 0; extra <= 1; extra++) {
        g_autoptr(Fixture) fixture = fixture_new("");
        for (int i = 0; i < 2000; i++)
            fixture_node(fixture, arena_printf(fixture->arena, "n%d", i),
                         fixture_resources(fixture, 7, 0, NULL), NULL);
        Waka__Chunk *chunks[] = {
            fixture_chunk(fixture, 2000, fixture_resources(fixture, 3, 0, NULL), false, NULL),
            fixture_chunk(fixture, 4000 + extra, fixture_resources(fixture, 2, 0, NULL), false,
                          NULL),
            NULL};
        uint64_t id = fixture_job(fixture, "ann", chunks);
        fixture_open(fixture);
        g_assert_cmpint(select_now(fixture, id), ==, !extra);
        g_assert_false(select_was_cut_short(fixture->map, job_table_find(fixture->table, id)));
    }
}

/* Even chunks cannot fill odd nodes, which the search does not see. */
static void a_search_stops_at_its_limit_and_says_so(void)
{
    g_autoptr(Fixture) fixture = fixture_new("");
    for (int i = 0; i < 6; i++)
        fixture_node(fixture, arena_printf(fixture->arena, "n%d", i),
                     fixture_resources(fixture, 255, 0, NULL), NULL);
    Waka__Chunk *chunks[31] = {0};
    for (int i = 0; i < 30; i++)
        chunks[i] =
            fixture_chunk(fixture, 1, fixture_resources(fixture, 22 + 2 * i, 0, NULL), false, NULL);
    uint64_t id = fixture_job(fixture, "ann", chunks);
    fixture_open(fixture);
    g_assert_false(select_now(fixture, id));
    g_assert_true(select_was_cut_short(fixture->map, job_table_find(fixture->table, id)));
    g_assert_cmpint(fixture->map->steps, <, 1100000);
}

/* Strategies */

/* As if each two nodes in a row shared a switch. */
static bool try_pairs(const struct fit_query *query, const struct nodeset *nodes,
                      nodeset_trial *try_set, void *data)
{
    for (unsigned first = 0; first < query->map->node_count; first += 2) {
        g_autofree struct nodeset *pair = nodeset_new(query->map->node_count);
        nodeset_put(pair, first, true);
        nodeset_put(pair, first + 1, true);
        nodeset_keep(pair, nodes);
        if (try_set(data, pair))
            return true;
    }
    return try_set(data, nodes);
}

static void starts_and_bookings_follow_the_strategy(void)
{
    g_autoptr(Fixture) fixture = fixture_new("");
    for (int i = 1; i <= 4; i++)
        fixture_node(fixture, arena_printf(fixture->arena, "n%d", i),
                     fixture_resources(fixture, i == 1 ? 1 : 2, 0, NULL), NULL);
    Waka__Resources *unit = fixture_resources(fixture, 2, 0, NULL);
    uint64_t two = fixture_job(
        fixture, "ann", (Waka__Chunk *[]){fixture_chunk(fixture, 2, unit, true, NULL), NULL});
    uint64_t three = fixture_job(
        fixture, "ann", (Waka__Chunk *[]){fixture_chunk(fixture, 3, unit, true, NULL), NULL});
    fixture_open(fixture);
    g_assert_true(select_now(fixture, two));
    g_assert_cmpstr(fixture_placement_text(fixture), ==, "n2=2 n3=2");

    struct select_strategy by_switch = {try_pairs, fixture->map->strategy->walk};
    fixture->map->strategy = &by_switch;
    g_assert_true(select_now(fixture, two));
    g_assert_cmpstr(fixture_placement_text(fixture), ==, "n3=2 n4=2");
    g_assert_true(select_now(fixture, three));
    allocation_add_tentative(fixture->map, job_table_find(fixture->table, three),
                             ALLOCATION_RUNNING, (struct span){NOW_S, NOW_S + HOUR_S},
                             &fixture->placement);
    g_assert_false(select_now(fixture, two));
    g_assert_cmpint(earliest_start(fixture->map, job_table_find(fixture->table, two), NULL, false,
                                   &fixture->placement),
                    ==, NOW_S + HOUR_S);
    g_assert_cmpstr(fixture_placement_text(fixture), ==, "n3=2 n4=2");
}

static void the_first_chunk_comes_first_and_gpus_get_types(void)
{
    g_autoptr(Fixture) fixture = fixture_new("");
    fixture_node(fixture, "n1", fixture_resources(fixture, 4, 0, "gpus:h100:2,gpus:a100:1"), NULL);
    fixture_node(fixture, "n2", fixture_resources(fixture, 4, 0, NULL), NULL);
    Waka__Chunk *chunks[] = {
        fixture_chunk(fixture, 1, fixture_resources(fixture, 4, 0, NULL), true, NULL),
        fixture_chunk(fixture, 1, fixture_resources(fixture, 2, 0, "gpus:2"), true, NULL), NULL};
    uint64_t id = fixture_job(fixture, "ann", chunks);
    fixture_open(fixture);
    g_assert_true(select_now(fixture, id));
    g_assert_cmpstr(fixture_placement_text(fixture), ==, "n2=4 n1=2+gpus:a100=1+gpus:h100=1");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/select/brute-force", chunks_are_placed_whenever_brute_force_can);
    g_test_add_func("/select/large", a_large_tight_case_is_decided_within_the_limit);
    g_test_add_func("/select/limit", a_search_stops_at_its_limit_and_says_so);
    g_test_add_func("/select/strategy", starts_and_bookings_follow_the_strategy);
    g_test_add_func("/select/first-chunk", the_first_chunk_comes_first_and_gpus_get_types);
    return g_test_run();
}
