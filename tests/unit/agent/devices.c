/* Which processors and GPUs runs get, on machines that hwloc makes up. */
#include "cmd/waka-agent/devices.h"
#include "cmd/waka-agent/hardware/locality.h"
#include "sched/resource/gpu_types.h"
#include "sched/resource/gres.h"

/* As Linux numbers them: core N has the threads N and N + 8. Cores 0 to 3 are on memory node 0. */
#define TWO_SOCKETS "pack:2 [numa] core:4 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)"

struct test_node {
    struct agent_settings settings;
    struct hardware *hardware;
    struct devices *devices;
    bool counts_cores;
};

static void open_node(struct test_node *node, const char *processors, bool closes_files)
{
    g_setenv("HWLOC_SYNTHETIC", processors, true);
    node->hardware = hardware_detect(&node->settings, NULL);
    g_assert_nonnull(node->hardware);
    node->devices = devices_new(node->hardware, &node->settings, closes_files);
}

static void close_node(struct test_node *node)
{
    devices_free(node->devices);
    hardware_free(node->hardware);
}
#define scoped_node __attribute__((cleanup(close_node))) struct test_node

/* `files` has commas between. */
static void add_gpu(struct test_node *node, int memory_node, char *identity, const char *files)
{
    struct arena *arena = node->hardware->arena;
    Waka__Gpu *gpu = arena_message(arena, waka__gpu);
    gpu->memory_node = memory_node;
    gpu->identity = identity;
    gpu->files = arena_keep(arena, g_strsplit(files, ",", -1), (GDestroyNotify)g_strfreev);
    gpu->n_files = g_strv_length(gpu->files);
    arena_append(arena, node->hardware, gpus, gpu);
}

/* A binding of zeros if the run cannot have it. */
static struct binding take(const struct test_node *node, uint64_t job, unsigned procs,
                           unsigned gpus)
{
    Waka__RunOrder order = WAKA__RUN_ORDER__INIT;
    order.job = job;
    order.counts_cores = node->counts_cores;
    Waka__Resources share = WAKA__RESOURCES__INIT;
    share.procs = procs;
    gres_add(node->hardware->arena, &share, GRES_GPUS, gpus);
    struct binding binding = {0};
    devices_take(node->devices, &order, &share, &binding, NULL);
    return binding;
}

#define assert_takes(node, job, procs, expected)                                                   \
    g_assert_cmpstr(take(node, job, procs, 0).processors, ==, expected)

static void cores_come_whole_and_on_few_memory_nodes(void)
{
    scoped_node node = {.counts_cores = true};
    open_node(&node, TWO_SOCKETS, false);
    assert_takes(&node, 1, 2, "0,8,1,9");
    assert_takes(&node, 2, 3, "4,12,5,13,6,14");
    assert_takes(&node, 3, 1, "7,15");
    devices_release(node.devices, (struct run_id){2});
    assert_takes(&node, 4, 4, "2,10,3,11,4,12,5,13");
    assert_takes(&node, 5, 2, "6,14,4,12"); /* One more than is free. */
}

static void threads_share_no_core_while_one_is_idle(void)
{
    scoped_node node = {0};
    open_node(&node, TWO_SOCKETS, false);
    assert_takes(&node, 1, 3, "0,8,1");
    assert_takes(&node, 2, 1, "2");
    assert_takes(&node, 3, 8, "4,12,5,13,6,14,7,15");
    assert_takes(&node, 4, 4, "3,11,9,10");
}

static void memory_nodes_are_taken_from_one_socket(void)
{
    scoped_node node = {.counts_cores = true};
    open_node(&node, "pack:2 group:2 [numa] core:2 pu:1", false);
    assert_takes(&node, 1, 2, "0,1");
    add_gpu(&node, 2, "A", "/a");
    g_assert_cmpstr(take(&node, 2, 4, 1).processors, ==, "4,5,6,7");
}

static void processors_and_gpus_are_near_each_other(void)
{
    scoped_node node = {.counts_cores = true};
    open_node(&node, TWO_SOCKETS, false);
    for (int i = 0; i < 4; i++)
        add_gpu(&node, i / 2, "", "");
    assert_takes(&node, 1, 3, "0,8,1,9,2,10");
    struct binding binding = take(&node, 2, 2, 1);
    g_assert_cmpstr(binding.gpus, ==, "2");
    g_assert_cmpstr(binding.processors, ==, "4,12,5,13");
    binding = take(&node, 3, 1, 2);
    g_assert_cmpstr(binding.gpus, ==, "0,1");
    g_assert_cmpstr(binding.processors, ==, "3,11");
    g_assert_null(take(&node, 4, 1, 2).gpus);
    g_assert_cmpstr(take(&node, 4, 1, 1).gpus, ==, "3");
}

static void a_run_moves_only_if_its_processors_are_taken(void)
{
    scoped_node node = {.counts_cores = true};
    open_node(&node, TWO_SOCKETS, false);
    struct run_id run = {1};
    assert_takes(&node, 1, 2, "0,8,1,9");
    g_assert_null(devices_resume(node.devices, run));
    devices_suspend(node.devices, run);
    assert_takes(&node, 2, 2, "2,10,3,11");
    g_assert_cmpstr(devices_resume(node.devices, run), ==, "0,8,1,9");
    devices_suspend(node.devices, run);
    assert_takes(&node, 3, 5, "4,12,5,13,6,14,7,15,0,8");
    devices_release(node.devices, (struct run_id){2});
    g_assert_cmpstr(devices_resume(node.devices, run), ==, "1,9,2,10");
}

static void instances_share_only_their_gpus_file(void)
{
    scoped_node node = {0};
    open_node(&node, TWO_SOCKETS, true);
    add_gpu(&node, 0, "MIG-a", "/gpu0,/a");
    add_gpu(&node, 0, "MIG-b", "/gpu0,/b");
    add_gpu(&node, 0, "GPU-c", "/gpu1");
    g_assert_cmpstr(take(&node, 1, 1, 0).closed_files, ==, "/gpu0,/a,/b,/gpu1");
    g_assert_cmpstr(take(&node, 2, 1, 1).closed_files, ==, "/b,/gpu1");
    struct binding binding = take(&node, 3, 1, 1);
    g_assert_cmpstr(binding.closed_files, ==, "/a,/gpu1");
    g_assert_cmpstr(binding.variables[0], ==, "CUDA_VISIBLE_DEVICES=MIG-b");
}

static void numbers_are_those_that_the_process_can_open(void)
{
    for (int closes_files = false; closes_files <= true; closes_files++) {
        scoped_node node = {0};
        open_node(&node, TWO_SOCKETS, closes_files);
        add_gpu(&node, -1, "", "/gpu0");
        add_gpu(&node, -1, "", "/gpu1");
        add_gpu(&node, -1, "", "/gpu2");
        take(&node, 1, 1, 1);
        struct binding binding = take(&node, 2, 1, 2);
        g_assert_cmpstr(binding.closed_files, ==, closes_files ? "/gpu0" : "");
        g_assert_cmpstr(binding.variables[0], ==,
                        closes_files ? "CUDA_VISIBLE_DEVICES=0,1" : "CUDA_VISIBLE_DEVICES=1,2");
        g_assert_cmpstr(binding.hook_variables[0], ==, "CUDA_VISIBLE_DEVICES=1,2");
    }
}

enum {
    MEMORY_NODES = 5
};

/* By trying every set of them. */
static int fewest_memory_nodes(const unsigned *counts, unsigned wanted)
{
    int fewest = MEMORY_NODES;
    for (unsigned set = 0; set < 1 << MEMORY_NODES; set++) {
        unsigned sum = 0;
        for (int i = 0; i < MEMORY_NODES; i++)
            sum += set >> i & 1 ? counts[i] : 0;
        if (sum >= wanted)
            fewest = MIN(fewest, __builtin_popcount(set));
    }
    return fewest;
}

static void no_choice_has_fewer_memory_nodes(void)
{
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
        g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(unsigned));
        unsigned counts[MEMORY_NODES], used = 0;
        for (int i = 0; i < MEMORY_NODES; i++) {
            struct candidate candidate = {i, i, g_test_rand_int_range(0, 3), i / 2};
            counts[i] = g_test_rand_int_range(0, 9);
            for (unsigned j = 0; j < counts[i]; j++)
                g_array_append_val(candidates, candidate);
        }
        unsigned wanted = g_test_rand_int_range(0, (int)candidates->len + 1);
        locality_choose(candidates, wanted, chosen);
        for (unsigned i = 0; i < chosen->len; i++)
            used |= 1U << g_array_index(chosen, unsigned, i);
        g_assert_cmpuint(chosen->len, ==, wanted);
        g_assert_cmpint(__builtin_popcount(used), ==, fewest_memory_nodes(counts, wanted));
    }
}

static bool type_names(const char *type, char *model)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Gpu *gpu = arena_message(arena, waka__gpu);
    gpu->model = model;
    Waka__Hardware found = WAKA__HARDWARE__INIT;
    arena_append(arena, &found, gpus, gpu);
    Waka__Resources capacity = WAKA__RESOURCES__INIT;
    gres_add(arena, &capacity, arena_printf(arena, "gpus:%s", type), 1);
    const Waka__Gres *kind;
    return !gpu_types_assign(&capacity, &found, &kind);
}

static void types_name_models(void)
{
    static const struct {
        char *model, *type, *also, *wrong;
    } cases[] = {
        {"NVIDIA H100 80GB HBM3", "h100", "nvidia_h100_80gb_hbm3", "h10"},
        {"NVIDIA A100-SXM4-80GB", "a100", "a100-80gb", "a100_40gb"},
        {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "a100_1g.5gb", "1g.5gb", "a100"},
        {"NVIDIA A100 80GB PCIe MIG 1g.10gb+me", "a100_1g.10gb_me", "1g.10gb_me", "1g.10gb"},
        {"Tesla V100-PCIE-16GB", "v100", "tesla", "v100s"},
        {"NVIDIA GeForce RTX 3090", "rtx3090", "3090", "rtx3080"},
        {"NVIDIA RTX A6000", "a6000", "rtxa6000", "a600"},
        {"AMD Instinct MI250X gfx90a", "mi250x", "gfx90a", "mi250"},
        {"NVIDIA TITAN", "titan", "nvidia", "big"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *type = gpu_type_of_model(cases[i].model);
        g_assert_cmpstr(type, ==, cases[i].type);
        g_assert_true(type_names(type, cases[i].model));
        g_assert_true(type_names(cases[i].also, cases[i].model));
        g_assert_false(type_names(cases[i].wrong, cases[i].model));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/devices/" #test, test)
    ADD(cores_come_whole_and_on_few_memory_nodes);
    ADD(threads_share_no_core_while_one_is_idle);
    ADD(memory_nodes_are_taken_from_one_socket);
    ADD(processors_and_gpus_are_near_each_other);
    ADD(a_run_moves_only_if_its_processors_are_taken);
    ADD(instances_share_only_their_gpus_file);
    ADD(numbers_are_those_that_the_process_can_open);
    ADD(no_choice_has_fewer_memory_nodes);
    ADD(types_name_models);
    return g_test_run();
}
