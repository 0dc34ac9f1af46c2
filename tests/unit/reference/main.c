/* The pass against a slow scheduler, on random clusters. WAKA_SEEDS=N tries more seeds. */
#include <stdlib.h>

#include "tests/unit/reference/reasons.h"
#include "tests/unit/reference/slow.h"

enum {
    TICKS_PLAYED = 24,
    PASSES_IN_A_TICK_MAX = 8
};

static unsigned seed_count(unsigned usual)
{
    const char *given = g_getenv("WAKA_SEEDS");
    return given ? (unsigned)strtoul(given, NULL, 10) : usual;
}

/* Takes `complaint`. */
static void expect_no(char *complaint, unsigned seed, const struct world *world)
{
    if (complaint)
        g_error("seed %u, tick %d: %s", seed, world->tick, complaint);
}

static void play_tick(struct world *world, unsigned seed)
{
    world_advance(world);
    for (int i = 0; i < PASSES_IN_A_TICK_MAX; i++) {
        g_autoptr(Model) before = model_copy(world->model);
        bool acted = world_pass(world);
        expect_no(slow_compare(world, before), seed, world);
        if (!acted)
            return;
    }
    expect_no(g_strdup("the passes do not come to rest"), seed, world);
}

static void every_pass_decides_as_the_slow_scheduler_does(void)
{
    int completed = 0;
    for (unsigned seed = 1; seed <= seed_count(300); seed++) {
        struct world *world = world_new(seed);
        for (; world->tick < TICKS_PLAYED; world->tick++)
            play_tick(world, seed);
        completed += g_tree_nnodes(world->model->completed);
        world_free(world);
    }
    g_assert_cmpint(completed, >, seed_count(300));
}

static void every_reason_goes_with_its_obstacle(void)
{
    struct reason_tally tally = {0};
    for (unsigned seed = 1; seed <= seed_count(40); seed++) {
        struct world *world = world_new(seed);
        for (; world->tick < TICKS_PLAYED / 2; world->tick++) {
            play_tick(world, seed);
            if (world->tick % 4 == 1)
                expect_no(reasons_check(world, &tally), seed, world);
        }
        world_free(world);
    }
    g_assert_true(tally.holds && tally.limits && tally.reservations && tally.jobs &&
                  tally.walltimes);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reference/decisions", every_pass_decides_as_the_slow_scheduler_does);
    g_test_add_func("/reference/reasons", every_reason_goes_with_its_obstacle);
    return g_test_run();
}
