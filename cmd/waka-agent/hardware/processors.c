#include "cmd/waka-agent/hardware/processors.h"

#include "cmd/waka-agent/hardware/locality.h"

enum nearness {
    NEAR_NOT,
    NEAR_SOCKET,
    NEAR_MEMORY_NODE,
};

/* A core or a thread. */
struct cpu_unit {
    unsigned first, end; /* Its threads' places. */
    guint64 use;         /* Twice its load, and 1 more if its core has any. */
};

static unsigned core_end(const struct topology *topology, unsigned first)
{
    unsigned end = first + 1;
    while (end < topology->n_threads &&
           topology->threads[end].core == topology->threads[first].core)
        end++;
    return end;
}

static GArray *list_processors(const struct topology *topology, const unsigned *loads,
                               bool of_cores)
{
    GArray *processors = g_array_new(false, false, sizeof(struct cpu_unit));
    for (unsigned first = 0, end; first < topology->n_threads; first = end) {
        end = core_end(topology, first);
        guint64 core_load = 0;
        for (unsigned i = first; i < end; i++)
            core_load = MAX(core_load, loads[i]);
        for (unsigned i = first; i < end; i = of_cores ? end : i + 1) {
            struct cpu_unit processor = {i, of_cores ? end : i + 1,
                                         2 * (of_cores ? core_load : loads[i]) + (core_load > 0)};
            g_array_append_val(processors, processor);
        }
    }
    return processors;
}

static int compare_uses(const void *left_processor, const void *right_processor)
{
    const struct cpu_unit *left = left_processor, *right = right_processor;
    return (left->use > right->use) - (left->use < right->use);
}

static enum nearness nearness_of(const struct topology *topology, struct cpu_thread thread,
                                 const GArray *near)
{
    enum nearness nearness = NEAR_NOT;
    for (unsigned i = 0; i < topology->n_threads; i++) {
        struct cpu_thread other = topology->threads[i];
        for (unsigned j = 0; j < near->len && other.socket == thread.socket; j++)
            if (g_array_index(near, int, j) == (int)other.memory_node)
                nearness = MAX(nearness, other.memory_node == thread.memory_node ? NEAR_MEMORY_NODE
                                                                                 : NEAR_SOCKET);
    }
    return nearness;
}

/* Those from `from` on that are used as much as that one. Their items are places in `processors`.
 */
static GArray *list_equally_used(const struct topology *topology, const GArray *processors,
                                 unsigned from, const GArray *near)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    const struct cpu_unit *all = &g_array_index(processors, struct cpu_unit, 0);
    struct candidate last = {.memory_node = -1};
    for (unsigned i = from; i < processors->len && all[i].use == all[from].use; i++) {
        struct cpu_thread thread = topology->threads[all[i].first];
        last = (struct candidate){i, (int)thread.memory_node,
                                  last.memory_node == (int)thread.memory_node
                                      ? last.nearness
                                      : nearness_of(topology, thread, near),
                                  thread.socket};
        g_array_append_val(candidates, last);
    }
    return candidates;
}

static void add_memory_node(GArray *near, int memory_node)
{
    if (!near->len || g_array_index(near, int, near->len - 1) != memory_node)
        g_array_append_val(near, memory_node);
}

GArray *processors_choose(const struct topology *topology, const unsigned *loads,
                          struct processor_request request)
{
    g_autoptr(GArray) processors = list_processors(topology, loads, request.of_cores);
    g_array_sort(processors, compare_uses);
    g_autoptr(GArray) near = g_array_copy((GArray *)request.near);
    GArray *threads = g_array_new(false, false, sizeof(unsigned));
    for (unsigned from = 0; request.count && from < processors->len;) {
        g_autoptr(GArray) candidates = list_equally_used(topology, processors, from, near);
        g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(unsigned));
        locality_choose(candidates, request.count, chosen);
        for (unsigned i = 0; i < chosen->len; i++) {
            struct cpu_unit processor =
                g_array_index(processors, struct cpu_unit, g_array_index(chosen, unsigned, i));
            for (unsigned place = processor.first; place < processor.end; place++)
                g_array_append_val(threads, place);
            add_memory_node(near, (int)topology->threads[processor.first].memory_node);
        }
        request.count -= chosen->len;
        from += candidates->len;
    }
    return threads;
}

unsigned processors_free_on(const struct topology *topology, const unsigned *loads, bool of_cores,
                            int memory_node)
{
    g_autoptr(GArray) processors = list_processors(topology, loads, of_cores);
    unsigned count = 0;
    for (unsigned i = 0; i < processors->len; i++) {
        struct cpu_unit processor = g_array_index(processors, struct cpu_unit, i);
        count += processor.use <= 1 &&
                 (int)topology->threads[processor.first].memory_node == memory_node;
    }
    return count;
}
