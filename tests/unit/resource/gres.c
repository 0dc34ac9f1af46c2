/* Generic resources: their spelling, and their packed form. */
#include "sched/resource/kinds.h"

static char *list_text(struct arena *arena, const Waka__Resources *resources)
{
    char *text = "";
    for (size_t i = 0; i < resources->n_gres; i++)
        text = arena_printf(arena, "%s%s%s=%u", text, i ? " " : "", resources->gres[i]->name,
                            resources->gres[i]->count);
    return text;
}

static Waka__Resources *list_of(struct arena *arena, const char *text)
{
    Waka__Resources *resources = arena_message(arena, waka__resources);
    return gres_parse_list(arena, text, resources, NULL) ? resources : NULL;
}

static void one_resource_is_read_or_refused(void)
{
    static const char *const cases[][2] = {
        {"tape", "tape=1"},
        {"tape:0", "tape=0"},
        {"tape+3", "tape=3"},
        {"Tape@lab:2", "Tape@lab=2"},
        {"gpus:h100", "gpus:h100=1"},
        {"gpus:H100:2", "gpus:h100=2"},
        {"gpus:1g.10gb:7", "gpus:1g.10gb=7"},
        {"gpus:3090:2", "gpus:3090=2"},
        {"gpus:3090", "gpus=3090"},
        {"tape:2147483647", "tape=2147483647"},
        {"tape:2147483648"},
        {"tape:99999999999999999999999"},
        {""},
        {":2"},
        {"tape:"},
        {"tape+"},
        {"tape:-1"},
        {"gpus::2"},
        {"gpus:h 100:2"},
        {"gpus:h100:sxm:2"},
        {"gpus:h100:2:3"},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        const Waka__Gres *gres = gres_parse(arena, cases[i][0], &error);
        g_assert_cmpstr(gres ? arena_printf(arena, "%s=%u", gres->name, gres->count) : NULL, ==,
                        cases[i][1]);
        g_assert_true(!gres != !error);
    }
}

static void lists_are_read_or_refused(void)
{
    static const char *const cases[][2] = {
        {"a:2%b", "a=2 b=1"},
        {"a+2+b@3", "a=2 b=3"},
        {"a+b", "a=1 b=1"},
        {"a:2:b:1", "a=2 b=1"},
        {"gpus:h100:2,gpus:a100", "gpus:h100=2 gpus:a100=1"},
        {"a%"},
        {"a%%b"},
        {"a%2"},
        {"a+-1"},
        {"2"},
        {""},
    };
    g_autoptr(Arena) arena = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Waka__Resources *list = list_of(arena, cases[i][0]);
        g_assert_cmpstr(list ? list_text(arena, list) : NULL, ==, cases[i][1]);
    }
}

static void a_type_counts_under_its_base_only(void)
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__Resources *list = list_of(arena, "gpus:h100:2,gpus:a100:1,gpus2:8,gpu:16");
    g_assert_cmpuint(gres_count_in(list, "gpus"), ==, 3);
    g_assert_cmpuint(gres_count_in(list, "gpus:h100"), ==, 2);
    g_assert_cmpuint(gres_count_in(list, "gpus:h"), ==, 0);
    g_assert_true(gres_check_distinct(list->gres, list->n_gres, NULL));

    list = list_of(arena, "gpus:h100:2,gpus:2");
    g_assert_cmpuint(gres_count_in(list, "gpus:h100"), ==, 2);
    g_assert_false(gres_check_distinct(list->gres, list->n_gres, NULL));
}

/* Processors, memory, gpus, gpus:a100, gpus:h100, gpus2. */
static struct resource_kinds gpu_kinds(struct arena *arena)
{
    static const char *const names[] = {"gpus:h100", "gpus2", "gpus:a100", "gpus:h100"};
    struct resource_kinds kinds =
        kinds_begin(arena_array(arena, struct resource_kind, KINDS_ROOM(G_N_ELEMENTS(names))));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        kinds_add(&kinds, names[i], RESOURCE_ON_NODES);
    kinds_finish(&kinds);
    g_assert_cmpuint(kinds.count, ==, 6);
    return kinds;
}

#define assert_gpus(amount, any, a100, h100)                                                       \
    g_assert_cmpmem((amount) + KIND_FIRST_GRES, 3 * sizeof(int32_t),                               \
                    ((int32_t[]){any, a100, h100}), 3 * sizeof(int32_t))

static void packing_counts_a_type_twice_and_unpacking_once(void)
{
    g_autoptr(Arena) arena = arena_new();
    struct resource_kinds kinds = gpu_kinds(arena);
    int32_t amount[6];
    g_assert_true(kinds_pack(&kinds, list_of(arena, "gpus2:5,gpus:h100:2,gpus:1"), amount));
    assert_gpus(amount, 3, 0, 2);
    g_assert_cmpstr(list_text(arena, kinds_unpack(&kinds, amount, arena)), ==,
                    "gpus=1 gpus:h100=2 gpus2=5");

    g_assert_false(kinds_pack(&kinds, list_of(arena, "gpus:v100:4"), amount));
    assert_gpus(amount, 4, 0, 0);

    g_autofree char *text = kinds_describe(&kinds, (int64_t[]){1, 2048, 3, 0, 2, 0});
    g_assert_cmpstr(text, ==, "1 processor, 2gb of memory, 1 gpus, 2 gpus:h100");
}

static void types_are_chosen_bounded_and_assumed(void)
{
    g_autoptr(Arena) arena = arena_new();
    struct resource_kinds kinds = gpu_kinds(arena);
    const int32_t capacity[] = {8, 0, 4, 2, 2, 0};

    int32_t taken[] = {1, 0, 3, 0, 1, 0}, left[] = {7, 0, 0, 1, 1, 0};
    kinds_choose_types(&kinds, taken, left);
    assert_gpus(taken, 3, 1, 2);

    int32_t room[] = {8, 0, 2, 0, 1, 0};
    kinds_lower_bases(&kinds, capacity, room);
    assert_gpus(room, 1, 0, 1);
    int32_t untyped[] = {8, 0, 4, 0, 0, 0};
    kinds_lower_bases(&kinds, untyped, untyped);
    assert_gpus(untyped, 4, 0, 0);

    int32_t old[] = {1, 0, 1, 0, 0, 0}, known[] = {1, 0, 1, 0, 1, 0};
    kinds_assume_types(&kinds, capacity, old);
    kinds_assume_types(&kinds, capacity, known);
    assert_gpus(old, 1, 1, 1);
    assert_gpus(known, 1, 0, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gres/one", one_resource_is_read_or_refused);
    g_test_add_func("/gres/lists", lists_are_read_or_refused);
    g_test_add_func("/gres/count", a_type_counts_under_its_base_only);
    g_test_add_func("/kinds/packing", packing_counts_a_type_twice_and_unpacking_once);
    g_test_add_func("/kinds/types", types_are_chosen_bounded_and_assumed);
    return g_test_run();
}
