#include "cmd/waka-step/binding.h"

#include <string.h>

#define BINDING(name) WAKA__STEP_COMMAND__BINDING__BINDING_##name
#define THREADS_MAX (PROCESSOR_SETS * CPU_SETSIZE)

struct run_thread {
    int number, core, socket, memory_node;
};

/* The run's threads, in order of nearness. Each of its processors is an equal stretch of them. */
static GArray *threads;
static struct thread_set surveyed;

static bool has_thread(const struct thread_set *set, int number)
{
    return CPU_ISSET_S(number, sizeof set->sets, set->sets);
}

static void add_thread(struct thread_set *set, int number)
{
    CPU_SET_S(number, sizeof set->sets, set->sets);
}

static int read_topology(int thread, const char *file)
{
    g_autofree char *path =
        g_strdup_printf("/sys/devices/system/cpu/cpu%d/topology/%s", thread, file);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? (int)strtol(text, NULL, 10) : 0;
}

static int read_memory_node(int thread)
{
    g_autofree char *path = g_strdup_printf("/sys/devices/system/cpu/cpu%d", thread);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_prefix(name, "node"))
            return (int)strtol(name + strlen("node"), NULL, 10);
    return 0;
}

static int compare_threads(const void *left_thread, const void *right_thread)
{
    const struct run_thread *left = left_thread, *right = right_thread;
    return left->socket - right->socket ?: left->memory_node - right->memory_node
                                               ?: left->core - right->core;
}

void binding_survey(const Waka__StepSetup *setup)
{
    struct thread_set own;
    if (!setup->is_bound || sched_getaffinity(0, sizeof own.sets, own.sets) != 0 ||
        CPU_EQUAL_S(sizeof own.sets, own.sets, surveyed.sets))
        return;
    surveyed = own;
    g_clear_pointer(&threads, g_array_unref);
    threads = g_array_new(false, false, sizeof(struct run_thread));
    for (int number = 0; number < THREADS_MAX; number++) {
        if (!has_thread(&own, number))
            continue;
        struct run_thread thread = {number, read_topology(number, "thread_siblings_list"),
                                    read_topology(number, "physical_package_id"),
                                    read_memory_node(number)};
        g_array_append_val(threads, thread);
    }
    g_array_sort(threads, compare_threads);
}

static const struct run_thread *thread_at(size_t index)
{
    return &g_array_index(threads, struct run_thread, index);
}

/* Those of `count` of the step's processors, from its `first` on, and round again if need be. */
static struct thread_set threads_of(const struct step_layout *layout, size_t first, size_t count)
{
    size_t procs = layout->setup->shares[layout->setup->node]->resources->procs;
    struct thread_set set = {0};
    for (size_t i = first; i < first + MIN(count, layout->part->n_procs); i++) {
        size_t proc = layout->part->procs[i % layout->part->n_procs];
        size_t at = proc * threads->len / procs;
        do
            add_thread(&set, thread_at(at)->number);
        while (++at < (proc + 1) * threads->len / procs);
    }
    return set;
}

static struct thread_set widen(const struct thread_set *own, const struct thread_set *all,
                               bool by_socket)
{
    struct thread_set set = {0};
    for (size_t i = 0; i < threads->len; i++) {
        const struct run_thread *thread = thread_at(i);
        for (size_t j = 0; has_thread(own, thread->number) && j < threads->len; j++) {
            const struct run_thread *other = thread_at(j);
            bool is_near = by_socket ? other->socket == thread->socket
                                     : other->memory_node == thread->memory_node;
            if (is_near && has_thread(all, other->number))
                add_thread(&set, other->number);
        }
    }
    return set;
}

/* A mask that names none of the step's threads is for another machine, and gives them all. */
static struct thread_set apply_mask(const char *mask, const struct thread_set *all)
{
    struct thread_set set = {0};
    int length = (int)strlen(mask);
    for (int bit = 0; bit < MIN(length * 4, THREADS_MAX); bit++)
        if (g_ascii_xdigit_value(mask[length - 1 - bit / 4]) >> bit % 4 & 1 && has_thread(all, bit))
            add_thread(&set, bit);
    return CPU_COUNT_S(sizeof set.sets, set.sets) ? set : *all;
}

struct thread_set binding_of_task(const struct step_layout *layout, unsigned place)
{
    if (!threads)
        return (struct thread_set){0};
    const Waka__StepCommand *command = layout->command;
    size_t each = layout->shape->procs_per_task;
    struct thread_set all = threads_of(layout, 0, layout->part->n_procs);
    struct thread_set own = threads_of(layout, place * each, each);
    switch (command->binding) {
    case BINDING(DEFAULT):
        return layout->part->tasks * each == layout->part->n_procs ? own : all;
    case BINDING(OWN):
        return own;
    case BINDING(SOCKET):
    case BINDING(MEMORY_NODE):
        return widen(&own, &all, command->binding == BINDING(SOCKET));
    case BINDING(MASKS):
        return command->n_masks ? apply_mask(command->masks[place % command->n_masks], &all) : all;
    default:
        return all;
    }
}

char *binding_text(const struct thread_set *set)
{
    GString *text = g_string_new(NULL);
    for (int first = 0, end; first < THREADS_MAX; first = end + 1) {
        for (end = first; has_thread(set, end); end++)
            continue;
        if (end > first)
            g_string_append_printf(text, "%s%d", text->len ? "," : "", first);
        if (end > first + 1)
            g_string_append_printf(text, "-%d", end - 1);
    }
    return g_string_free(text, false);
}
