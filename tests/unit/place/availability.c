/* The room that a job has on one host. */
#include "tests/unit/place/fixture.h"

static uint64_t small_job(struct fixture *fixture, const char *user)
{
    Waka__Chunk *chunk =
        fixture_chunk(fixture, 1, fixture_resources(fixture, 1, 0, NULL), false, NULL);
    return fixture_job(fixture, user, (Waka__Chunk *[]){chunk, NULL});
}

/* On n1. Times are from now. */
static void allocate(struct fixture *fixture, uint64_t id, enum allocation_kind kind,
                     Waka__Resources *resources, int64_t start_s, int64_t end_s)
{
    fixture->placement.count = 0;
    kinds_pack(&fixture->map->kinds, resources,
               placement_add(&fixture->placement, map_node(fixture->map, "n1"))->amount);
    allocation_add_tentative(fixture->map, job_table_find(fixture->table, id), kind,
                             (struct span){NOW_S + start_s, NOW_S + end_s}, &fixture->placement);
}

static int32_t room_for(struct fixture *fixture, uint64_t id, int kind, int64_t start_s,
                        int64_t end_s, unsigned ignored)
{
    struct fit_query query = {fixture->map,
                              job_table_find(fixture->table, id),
                              {NOW_S + start_s, NOW_S + end_s},
                              ignored};
    return availability_on(&query, map_node(fixture->map, "n1"))[kind];
}

/* The example in sched/place/availability.c. */
static void room_is_the_least_at_any_instant(void)
{
    static const struct {
        uint64_t job;
        int64_t start_s, end_s;
        unsigned ignored;
        int32_t procs;
    } cases[] = {
        {3, 0, HOUR_S, 0, 6},
        {3, 0, HOUR_S + 1, 0, 4},
        {3, 0, 2 * HOUR_S, 0, 4},
        {3, 0, 2 * HOUR_S + 1, 0, 1},
        {3, 4 * HOUR_S - 1, 5 * HOUR_S, 0, 1},
        {3, 4 * HOUR_S, 5 * HOUR_S, 0, 4},
        {3, 0, 5 * HOUR_S, IGNORE_BOOKINGS, 4},
        {3, 0, 5 * HOUR_S, IGNORE_RESERVATIONS, 3},
        {2, 0, 5 * HOUR_S, 0, 4}, /* Its own booking is not in its way. */
        {4, 0, 5 * HOUR_S, 0, 3}, /* The reservation admits it. */
    };
    g_autoptr(Fixture) fixture = fixture_new("");
    fixture_node(fixture, "n1", fixture_resources(fixture, 8, 0, NULL), NULL);
    fixture_reservation(fixture, "ann", "n1", fixture_resources(fixture, 4, 0, NULL),
                        NOW_S + HOUR_S);
    const char *const users[] = {"ann", "bob", "eve", "ann"};
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++)
        small_job(fixture, users[i]);
    fixture_open(fixture);
    allocate(fixture, 1, ALLOCATION_RUNNING, fixture_resources(fixture, 2, 0, NULL), 0, 3 * HOUR_S);
    allocate(fixture, 2, ALLOCATION_BOOKED, fixture_resources(fixture, 3, 0, NULL), 2 * HOUR_S,
             4 * HOUR_S);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(room_for(fixture, cases[i].job, KIND_PROCS, cases[i].start_s,
                                 cases[i].end_s, cases[i].ignored),
                        ==, cases[i].procs);
}

static void rules_on_sharing_lower_the_processors(void)
{
    static const struct {
        const char *config;
        int32_t same_user, other_user;
    } cases[] = {
        {"", 6, 6},
        {"NODEACCESSPOLICY SINGLEUSER", 6, 0},
        {"NODEACCESSPOLICY SINGLEJOB", 0, 0},
        {"NODECFG[n1] MAXJOBPERUSER=1", 0, 6},
        {"NODECFG[n1] MAXPROCPERUSER=3", 1, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Fixture) fixture = fixture_new(cases[i].config);
        fixture_node(fixture, "n1", fixture_resources(fixture, 8, 0, NULL), NULL);
        uint64_t first = small_job(fixture, "ann");
        uint64_t same = small_job(fixture, "ann");
        uint64_t other = small_job(fixture, "bob");
        fixture_open(fixture);
        allocate(fixture, first, ALLOCATION_RUNNING, fixture_resources(fixture, 2, 0, NULL), 0,
                 HOUR_S);
        g_assert_cmpint(room_for(fixture, same, KIND_PROCS, 0, 1, 0), ==, cases[i].same_user);
        g_assert_cmpint(room_for(fixture, other, KIND_PROCS, 0, 1, 0), ==, cases[i].other_user);
        g_assert_cmpint(room_for(fixture, other, KIND_PROCS, HOUR_S, HOUR_S + 1, 0), >=, 3);
    }
}

static void a_gpu_must_be_the_same_one_throughout(void)
{
    g_autoptr(Fixture) fixture = fixture_new("");
    fixture_node(fixture, "n1", fixture_resources(fixture, 8, 0, "gpus:a100,gpus:h100"), NULL);
    for (int i = 0; i < 3; i++)
        small_job(fixture, "ann");
    fixture_open(fixture);
    allocate(fixture, 1, ALLOCATION_RUNNING, fixture_resources(fixture, 1, 0, "gpus:a100"), 0,
             HOUR_S);
    allocate(fixture, 2, ALLOCATION_BOOKED, fixture_resources(fixture, 1, 0, "gpus:h100"), HOUR_S,
             2 * HOUR_S);
    int gpus = kinds_find(&fixture->map->kinds, GRES_GPUS);
    g_assert_cmpint(room_for(fixture, 3, gpus, 0, HOUR_S, 0), ==, 1);
    g_assert_cmpint(room_for(fixture, 3, gpus, HOUR_S, 2 * HOUR_S, 0), ==, 1);
    g_assert_cmpint(room_for(fixture, 3, gpus, 0, HOUR_S + 1, 0), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/availability/instants", room_is_the_least_at_any_instant);
    g_test_add_func("/availability/sharing", rules_on_sharing_lower_the_processors);
    g_test_add_func("/availability/types", a_gpu_must_be_the_same_one_throughout);
    return g_test_run();
}
