/* Sets of nodes, against arrays of booleans, at sizes on both sides of a word and of a block. */
#include "sched/resource/nodeset.h"

enum {
    NODES_MAX = 513
};

static struct nodeset *random_set(GRand *random, unsigned size, bool *members)
{
    struct nodeset *set = nodeset_new(size);
    int sparseness = g_rand_int_range(random, 1, 80);
    for (unsigned i = 0; i < size; i++) {
        members[i] = g_rand_int_range(random, 0, sparseness) == 0;
        nodeset_put(set, i, true);
        nodeset_put(set, i, members[i]);
    }
    return set;
}

static void assert_members(const struct nodeset *set, unsigned size, const bool *members)
{
    unsigned count = 0;
    int next = nodeset_next(set, 0);
    for (unsigned i = 0; i < size; i++) {
        g_assert_cmpint(nodeset_has(set, i), ==, members[i]);
        if (!members[i])
            continue;
        g_assert_cmpint(next, ==, i);
        next = nodeset_next(set, i + 1);
        count++;
    }
    g_assert_cmpint(next, ==, -1);
    g_assert_cmpuint(nodeset_count(set), ==, count);
}

static void check_random_sets(GRand *random, unsigned size)
{
    bool in_left[NODES_MAX], in_right[NODES_MAX];
    g_autofree struct nodeset *left = random_set(random, size, in_left);
    g_autofree struct nodeset *right = random_set(random, size, in_right);
    g_autofree struct nodeset *both = nodeset_copy(left);
    g_autofree struct nodeset *either = nodeset_copy(left);
    nodeset_keep(both, right);
    nodeset_join(either, right);
    g_assert_cmpuint(nodesets_count(left, right, either), ==, nodeset_count(both));
    g_assert_cmpint(nodesets_meet(left, right, either), ==, nodeset_count(both) > 0);
    nodeset_drop(left, right);

    bool in_both[NODES_MAX], in_either[NODES_MAX];
    for (unsigned i = 0; i < size; i++) {
        in_both[i] = in_left[i] && in_right[i];
        in_either[i] = in_left[i] || in_right[i];
        in_left[i] = in_left[i] && !in_right[i];
    }
    assert_members(both, size, in_both);
    assert_members(either, size, in_either);
    assert_members(left, size, in_left);
    nodeset_clear(either);
    g_assert_cmpint(nodeset_next(either, 0), ==, -1);
}

static void sets_agree_with_booleans(void)
{
    static const unsigned sizes[] = {0, 1, 63, 64, 65, 255, 256, 257, 512, NODES_MAX};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        for (int round = 0; round < 50; round++)
            check_random_sets(random, sizes[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nodeset/booleans", sets_agree_with_booleans);
    return g_test_run();
}
