#include "cmd/waka-agent/devices.h"

#include <sched.h>

#include "proto/base/idioms.h"
#include "sched/resource/gres.h"

enum kind {
    KIND_PROCESSORS,
    KIND_GPUS,
};

enum {
    NUMBERS_MAX = PROCESSOR_SETS * CPU_SETSIZE,
    LOAD_SUSPENDED = 1,
    LOAD_RUNNING = 1 << 12,
};

struct device_holder {
    GStrv lists; /* By kind. */
    bool suspended;
};

struct devices {
    GArray *processors;  /* Of unsigned: those that runs may be bound to. */
    GHashTable *holders; /* By run name. */
};

static void free_holder(void *holder)
{
    g_strfreev(((struct device_holder *)holder)->lists);
    g_free(holder);
}

struct devices *devices_new(bool binds)
{
    struct devices *devices =
        new_struct(struct devices, g_array_new(FALSE, FALSE, sizeof(unsigned)),
                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_holder));
    cpu_set_t sets[PROCESSOR_SETS];
    if (binds && sched_getaffinity(0, sizeof sets, sets) == 0)
        for (unsigned number = 0; number < NUMBERS_MAX; number++)
            if (CPU_ISSET_S(number, sizeof sets, sets))
                g_array_append_val(devices->processors, number);
    return devices;
}

void devices_free(struct devices *devices)
{
    g_array_unref(devices->processors);
    g_hash_table_unref(devices->holders);
    g_free(devices);
}

/* How heavily each number is used; to be freed. */
static unsigned *count_loads(const struct devices *devices, enum kind kind)
{
    unsigned *loads = g_new0(unsigned, NUMBERS_MAX);
    GHashTableIter each;
    g_hash_table_iter_init(&each, devices->holders);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const struct device_holder *holder = value;
        g_auto(GStrv) numbers = g_strsplit(holder->lists[kind], ",", -1);
        for (char **number = numbers; *number; number++)
            loads[g_ascii_strtoull(*number, NULL, 10) % NUMBERS_MAX] +=
                holder->suspended ? LOAD_SUSPENDED : LOAD_RUNNING;
    }
    return loads;
}

static int compare_loads(const void *left_number, const void *right_number, void *data)
{
    const unsigned *loads = data;
    unsigned left = loads[*(const unsigned *)left_number];
    unsigned right = loads[*(const unsigned *)right_number];
    return (left > right) - (left < right);
}

static char *pick_processors(const struct devices *devices, unsigned count)
{
    if (!devices->processors->len)
        return g_strdup("");
    g_autofree unsigned *loads = count_loads(devices, KIND_PROCESSORS);
    g_autoptr(GArray) order = g_array_copy(devices->processors);
    g_array_sort_with_data(order, compare_loads, loads);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(count, order->len); i++)
        g_string_append_printf(list, "%s%u", i ? "," : "", g_array_index(order, unsigned, i));
    return g_string_free(list, FALSE);
}

/* Appends the lowest free numbers in the range to `list`. */
static void pick_among(unsigned *loads, Waka__RunOrder__GpuRange range, GString *list)
{
    unsigned count = 0;
    for (unsigned number = range.first;
         count < range.wanted && number < MIN(range.end, NUMBERS_MAX); number++) {
        if (loads[number])
            continue;
        g_string_append_printf(list, "%s%u", list->len ? "," : "", number);
        loads[number] = LOAD_RUNNING;
        count++;
    }
}

/* Those that no range asks for may be any: the node has no types, or no longer has the job's. */
static char *pick_gpus(const struct devices *devices, const Waka__RunOrder *order,
                       const Waka__Resources *share)
{
    Waka__RunOrder__GpuRange any = {.end = NUMBERS_MAX, .wanted = gres_count_in(share, GRES_GPUS)};
    if (any.wanted == 0)
        return g_strdup("");
    g_autofree unsigned *loads = count_loads(devices, KIND_GPUS);
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < order->n_gpu_ranges; i++) {
        pick_among(loads, *order->gpu_ranges[i], list);
        any.wanted -= MIN(any.wanted, order->gpu_ranges[i]->wanted);
    }
    pick_among(loads, any, list);
    return g_string_free(list, FALSE);
}

struct binding devices_hold(struct devices *devices, struct run_id run, struct binding binding)
{
    struct device_holder *holder = g_new(struct device_holder, 1);
    const char *lists[] = {
        [KIND_PROCESSORS] = binding.processors, [KIND_GPUS] = binding.gpus, NULL};
    *holder = (struct device_holder){.lists = g_strdupv((char **)lists)};
    g_hash_table_insert(devices->holders, g_strdup(run_name(run, "").text), holder);
    return (struct binding){holder->lists[KIND_PROCESSORS], holder->lists[KIND_GPUS]};
}

struct binding devices_take(struct devices *devices, struct run_id run, const Waka__RunOrder *order,
                            const Waka__Resources *share)
{
    g_autofree char *processors = pick_processors(devices, share->procs);
    g_autofree char *gpus = pick_gpus(devices, order, share);
    return devices_hold(devices, run, (struct binding){processors, gpus});
}

void devices_set_suspended(struct devices *devices, struct run_id run, bool suspended)
{
    struct device_holder *holder = g_hash_table_lookup(devices->holders, run_name(run, "").text);
    if (holder)
        holder->suspended = suspended;
}

void devices_release(struct devices *devices, struct run_id run)
{
    g_hash_table_remove(devices->holders, run_name(run, "").text);
}
