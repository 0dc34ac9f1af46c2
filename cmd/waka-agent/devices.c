#include "cmd/waka-agent/devices.h"

#include "cmd/waka-agent/hardware/gpu_meter.h"
#include "cmd/waka-agent/hardware/gpu_variables.h"
#include "cmd/waka-agent/hardware/locality.h"
#include "cmd/waka-agent/hardware/processors.h"
#include "proto/base/idioms.h"
#include "proto/base/job_settings.h"
#include "sched/resource/gres.h"

/* Of GPUs that are only numbers. */
enum {
    GPU_NUMBERS_MAX = 8192
};

/* What one run has. Its arrays are of unsigned. */
struct device_holder {
    struct arena *arena;
    GArray *threads; /* Places in the topology. */
    GArray *gpus;    /* Numbers. */
    GArray *others;  /* Places among the settings' devices. */
    unsigned cores;
    bool is_suspended, is_movable;
};

struct devices {
    const struct hardware *hardware;
    const struct agent_settings *settings;
    bool closes_files;
    unsigned *thread_loads;
    unsigned gpu_users[GPU_NUMBERS_MAX];
    unsigned *other_users;
    GHashTable *holders;     /* By run name. */
    struct gpu_meter *meter; /* May be NULL. */
};

#define for_each_number(number, array)                                                             \
    for (unsigned number##_at = 0, number;                                                         \
         number##_at < (array)->len &&                                                             \
         ((number) = g_array_index(array, unsigned, number##_at), 1);                              \
         number##_at++)

static GArray *new_array(struct arena *arena, size_t item_size)
{
    return arena_keep(arena, g_array_new(false, false, item_size), (GDestroyNotify)g_array_unref);
}

static struct device_holder *new_holder(void)
{
    struct arena *arena = arena_new();
    return new_struct(struct device_holder, arena, new_array(arena, sizeof(unsigned)),
                      new_array(arena, sizeof(unsigned)), new_array(arena, sizeof(unsigned)));
}

static void free_holder(void *holder)
{
    arena_free(((struct device_holder *)holder)->arena);
    g_free(holder);
}

struct devices *devices_new(const struct hardware *hardware, const struct agent_settings *settings,
                            bool closes_files)
{
    return new_struct(
        struct devices, hardware, settings, closes_files,
        .thread_loads = g_new0(unsigned, hardware->topology->n_threads),
        .other_users = g_new0(unsigned, settings->device_count), .meter = gpu_meter_start(hardware),
        .holders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_holder));
}

void devices_free(struct devices *devices)
{
    g_clear_pointer(&devices->meter, gpu_meter_stop);
    g_free(devices->thread_loads);
    g_free(devices->other_users);
    g_hash_table_unref(devices->holders);
    g_free(devices);
}

/* `sign` is 1 or -1. */
static void count_holder(struct devices *devices, const struct device_holder *holder, int sign)
{
    for_each_number (place, holder->threads)
        devices->thread_loads[place] +=
            sign * (holder->is_suspended ? LOAD_SUSPENDED : LOAD_RUNNING);
    for_each_number (number, holder->gpus)
        devices->gpu_users[number] += sign;
    for_each_number (place, holder->others)
        devices->other_users[place] += sign;
}

static void add_holder(struct devices *devices, struct run_id run, struct device_holder *holder)
{
    devices_release(devices, run);
    count_holder(devices, holder, 1);
    g_hash_table_insert(devices->holders, g_strdup(run_name(run, "").text), holder);
}

void devices_release(struct devices *devices, struct run_id run)
{
    const struct device_holder *holder =
        g_hash_table_lookup(devices->holders, run_name(run, "").text);
    if (holder)
        count_holder(devices, holder, -1);
    g_hash_table_remove(devices->holders, run_name(run, "").text);
}

void devices_measure(struct devices *devices, Waka__RunSample *sample)
{
    const struct device_holder *holder = g_hash_table_lookup(
        devices->holders, run_name((struct run_id){sample->job, sample->attempt}, "").text);
    if (holder && devices->meter)
        gpu_meter_read(devices->meter, holder->gpus, sample);
}

/* Picking */

static bool has_number(const GArray *array, unsigned wanted)
{
    for_each_number (number, array)
        if (number == wanted)
            return true;
    return false;
}

static int compare_numbers(const void *left, const void *right)
{
    return (int)*(const unsigned *)left - (int)*(const unsigned *)right;
}

static int gpu_memory_node(const struct devices *devices, unsigned number)
{
    return number < devices->hardware->n_gpus ? devices->hardware->gpus[number]->memory_node : -1;
}

/* GPUs whose memory node has room for the run's processors are the nearer. */
static void pick_gpus_in(const struct devices *devices, Waka__RunOrder__GpuRange range,
                         struct processor_request processors, GArray *gpus)
{
    const struct hardware *hardware = devices->hardware;
    bool are_listed = hardware->n_gpus || hardware->report.gpus_are_known;
    unsigned end = are_listed ? MIN(hardware->n_gpus, GPU_NUMBERS_MAX) : GPU_NUMBERS_MAX;
    unsigned count = range.n_numbers ?: MIN(range.end, end) - MIN(range.first, end);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    for (unsigned i = 0; i < count && range.wanted; i++) {
        unsigned number = range.n_numbers ? range.numbers[i] : range.first + i;
        if (number >= end || devices->gpu_users[number] || has_number(gpus, number))
            continue;
        struct candidate candidate = {number, gpu_memory_node(devices, number)};
        candidate.nearness =
            candidate.memory_node >= 0 &&
            processors_free_on(hardware->topology, devices->thread_loads, processors.of_cores,
                               candidate.memory_node) >= processors.count;
        g_array_append_val(candidates, candidate);
    }
    locality_choose(candidates, range.wanted, gpus);
}

/* Those that no range asks for may be any: the node has no types, or no longer has the job's. */
static bool pick_gpus(const struct devices *devices, const Waka__RunOrder *order,
                      const Waka__Resources *share, GArray *gpus, GError **error)
{
    struct processor_request processors = {share->procs, order->counts_cores};
    unsigned wanted = gres_count_in(share, GRES_GPUS);
    Waka__RunOrder__GpuRange any = {.end = GPU_NUMBERS_MAX, .wanted = wanted};
    for (size_t i = 0; i < order->n_gpu_ranges; i++) {
        pick_gpus_in(devices, *order->gpu_ranges[i], processors, gpus);
        any.wanted -= MIN(any.wanted, order->gpu_ranges[i]->wanted);
    }
    pick_gpus_in(devices, any, processors, gpus);
    g_array_sort(gpus, compare_numbers);
    return gpus->len >= wanted ||
           fail(error, WRONG_STATE, "it was given %u GPUs, and the node has %u free", wanted,
                gpus->len);
}

/* A resource that has no files in the settings is only a count. */
static bool pick_others_of(const struct devices *devices, const Waka__Gres *wanted, GArray *others,
                           GError **error)
{
    unsigned count = 0;
    bool has_files = false;
    for (unsigned i = 0; i < devices->settings->device_count && count < wanted->count; i++) {
        const char *resource = devices->settings->devices[i].resource;
        has_files |= gres_same_base(resource, wanted->name);
        bool fits =
            gres_counts_as(resource, wanted->name) || gres_counts_as(wanted->name, resource);
        if (fits && !devices->other_users[i] && !has_number(others, i)) {
            g_array_append_val(others, i);
            count++;
        }
    }
    return !has_files || count == wanted->count ||
           fail(error, WRONG_STATE, "it was given %u of %s, and the node has files for %u free",
                wanted->count, wanted->name, count);
}

static bool pick_others(const struct devices *devices, const Waka__Resources *share, GArray *others,
                        GError **error)
{
    for (size_t i = 0; i < share->n_gres; i++)
        if (!gres_counts_as(share->gres[i]->name, GRES_GPUS) &&
            !pick_others_of(devices, share->gres[i], others, error))
            return false;
    return true;
}

/* Near its GPUs, and near the processors that it had, where its memory is. */
static void pick_threads(const struct devices *devices, struct device_holder *holder,
                         struct processor_request request)
{
    const struct topology *topology = devices->hardware->topology;
    g_autoptr(GArray) near = g_array_new(false, false, sizeof(int));
    for_each_number (number, holder->gpus)
        g_array_append_vals(near, &(int){gpu_memory_node(devices, number)}, 1);
    for_each_number (place, holder->threads)
        if (!has_number(near, topology->threads[place].memory_node))
            g_array_append_val(near, topology->threads[place].memory_node);
    request.near = near;
    holder->threads =
        arena_keep(holder->arena, processors_choose(topology, devices->thread_loads, request),
                   (GDestroyNotify)g_array_unref);
    holder->cores = request.of_cores ? request.count : 0;
}

/* Describing */

static GPtrArray *new_list(struct arena *arena)
{
    return arena_keep(arena, g_ptr_array_new_null_terminated(1, NULL, true),
                      (GDestroyNotify)g_ptr_array_unref);
}

static char *joined(struct arena *arena, const GPtrArray *list)
{
    return arena_keep(arena, g_strjoinv(",", (char **)list->pdata), g_free);
}

static const char *processors_text(const struct devices *devices,
                                   const struct device_holder *holder)
{
    GString *text = g_string_new(NULL);
    for_each_number (place, holder->threads)
        g_string_append_printf(text, "%s%u", text->len ? "," : "",
                               devices->hardware->topology->threads[place].number);
    return arena_keep(holder->arena, g_string_free(text, false), g_free);
}

/* Adds each file that is in neither list yet. */
static void add_files(GPtrArray *list, GPtrArray *except, char *const *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!g_ptr_array_find_with_equal_func(list, files[i], g_str_equal, NULL) &&
            !g_ptr_array_find_with_equal_func(except, files[i], g_str_equal, NULL))
            g_ptr_array_add(list, files[i]);
}

/* A file that several devices share is open to a run that has any of them. */
static void list_files(const struct devices *devices, const struct device_holder *holder,
                       GPtrArray *open, GPtrArray *closed)
{
    const struct hardware *hardware = devices->hardware;
    for_each_number (number, holder->gpus)
        if (number < hardware->n_gpus)
            add_files(open, closed, hardware->gpus[number]->files, hardware->gpus[number]->n_files);
    for_each_number (place, holder->others)
        add_files(open, closed, &devices->settings->devices[place].path, 1);
    for (size_t i = 0; i < hardware->n_gpus; i++)
        add_files(closed, open, hardware->gpus[i]->files, hardware->gpus[i]->n_files);
    for (size_t i = 0; i < devices->settings->device_count; i++)
        add_files(closed, open, &devices->settings->devices[i].path, 1);
}

static char **variables_of(const struct devices *devices, const struct device_holder *holder,
                           const GPtrArray *open, bool others_are_closed)
{
    struct arena *arena = holder->arena;
    GPtrArray *entries = new_list(arena);
    for (char **entry = gpu_variables(arena, devices->hardware, holder->gpus, others_are_closed);
         *entry; entry++)
        g_ptr_array_add(entries, *entry);
    if (open->len)
        g_ptr_array_add(entries,
                        arena_printf(arena, JOB_DEVICES_VARIABLE "=%s", joined(arena, open)));
    return (char **)entries->pdata;
}

static struct binding describe(const struct devices *devices, const struct device_holder *holder)
{
    struct arena *arena = holder->arena;
    GPtrArray *numbers = new_list(arena), *names = new_list(arena);
    for_each_number (number, holder->gpus) {
        g_ptr_array_add(numbers, arena_printf(arena, "%u", number));
        if (number < devices->hardware->n_gpus && *devices->hardware->gpus[number]->identity)
            g_ptr_array_add(names, devices->hardware->gpus[number]->identity);
    }
    for_each_number (place, holder->others)
        g_ptr_array_add(names, devices->settings->devices[place].path);
    GPtrArray *open = new_list(arena), *closed = new_list(arena);
    list_files(devices, holder, open, closed);
    return (struct binding){.processors = processors_text(devices, holder),
                            .cores = holder->cores,
                            .gpus = joined(arena, numbers),
                            .devices = joined(arena, names),
                            .closed_files = devices->closes_files ? joined(arena, closed) : "",
                            .variables = variables_of(devices, holder, open, devices->closes_files),
                            .hook_variables = variables_of(devices, holder, open, false)};
}

bool devices_take(struct devices *devices, const Waka__RunOrder *order,
                  const Waka__Resources *share, struct binding *binding, GError **error)
{
    struct device_holder *holder = new_holder();
    if (!pick_gpus(devices, order, share, holder->gpus, error) ||
        !pick_others(devices, share, holder->others, error)) {
        free_holder(holder);
        return false;
    }
    unsigned procs = order->has_node_alone ? devices->hardware->topology->n_threads : share->procs;
    if (!devices->settings->unbound)
        pick_threads(devices, holder, (struct processor_request){procs, order->counts_cores});
    holder->is_movable = true;
    add_holder(devices, (struct run_id){order->job, order->attempt}, holder);
    *binding = describe(devices, holder);
    return true;
}

/* Adopting */

static void adopt_threads(const struct topology *topology, const char *list, GArray *threads)
{
    g_auto(GStrv) numbers = g_strsplit(list, ",", -1);
    for (char **text = numbers; *text; text++) {
        guint64 number = g_ascii_strtoull(*text, NULL, 10);
        for (unsigned place = 0; place < topology->n_threads; place++)
            if (topology->threads[place].number == number)
                g_array_append_val(threads, place);
    }
}

/* GPUs' numbers change when one is lost or divided anew, so their identities count if they have
 * any. Those come before the files, which begin with a slash. */
static void adopt_devices(const struct devices *devices, const Waka__HeldRun *held,
                          struct device_holder *holder)
{
    const struct hardware *hardware = devices->hardware;
    g_auto(GStrv) names = g_strsplit(held->devices, ",", -1);
    for (unsigned i = 0; i < devices->settings->device_count; i++)
        if (g_strv_contains((const char *const *)names, devices->settings->devices[i].path))
            g_array_append_val(holder->others, i);
    if (*names && **names != '/' && hardware->report.gpus_are_known) {
        for (unsigned i = 0; i < MIN(hardware->n_gpus, GPU_NUMBERS_MAX); i++)
            if (g_strv_contains((const char *const *)names, hardware->gpus[i]->identity))
                g_array_append_val(holder->gpus, i);
        return;
    }
    g_auto(GStrv) numbers = g_strsplit(held->gpus, ",", -1);
    for (char **text = numbers; *text; text++)
        g_array_append_vals(holder->gpus,
                            &(unsigned){g_ascii_strtoull(*text, NULL, 10) % GPU_NUMBERS_MAX}, 1);
}

void devices_adopt(struct devices *devices, const Waka__HeldRun *held)
{
    struct device_holder *holder = new_holder();
    adopt_threads(devices->hardware->topology, held->processors, holder->threads);
    adopt_devices(devices, held, holder);
    holder->cores = held->cores;
    holder->is_suspended = held->suspended;
    holder->is_movable = held->is_movable;
    add_holder(devices, (struct run_id){held->job, held->attempt}, holder);
}

/* Suspending */

void devices_suspend(struct devices *devices, struct run_id run)
{
    struct device_holder *holder = g_hash_table_lookup(devices->holders, run_name(run, "").text);
    if (!holder)
        return;
    count_holder(devices, holder, -1);
    holder->is_suspended = true;
    count_holder(devices, holder, 1);
}

static bool has_lost_threads(const struct devices *devices, const struct device_holder *holder)
{
    for_each_number (place, holder->threads)
        if (devices->thread_loads[place] >= LOAD_RUNNING)
            return true;
    return false;
}

const char *devices_resume(struct devices *devices, struct run_id run)
{
    struct device_holder *holder = g_hash_table_lookup(devices->holders, run_name(run, "").text);
    if (!holder || !holder->is_suspended)
        return NULL;
    count_holder(devices, holder, -1);
    if (holder->is_movable && has_lost_threads(devices, holder))
        pick_threads(
            devices, holder,
            (struct processor_request){holder->cores ?: holder->threads->len, holder->cores > 0});
    holder->is_suspended = false;
    count_holder(devices, holder, 1);
    return processors_text(devices, holder);
}
