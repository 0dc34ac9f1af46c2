#include "cmd/waka-agent/hardware/topology.h"

#include <hwloc.h>

#include "proto/error.h"

/* Some of hwloc's plugins load GPU vendors' libraries or connect to a display, and none is needed
 * for processors. hwloc opens all that it finds, so it is given no folder to search. */
static int init_without_plugins(hwloc_topology_t *machine)
{
    g_setenv("HWLOC_PLUGINS_PATH", "/dev/null", true);
    int status = hwloc_topology_init(machine);
    g_unsetenv("HWLOC_PLUGINS_PATH");
    return status;
}

/* Where the kernel tells of no cores or sockets, a thread counts as a core, and the machine as a
 * socket. */
static void list_threads(hwloc_topology_t machine, hwloc_const_cpuset_t allowed,
                         struct topology *topology)
{
    hwloc_obj_t last_core = NULL, last_socket = NULL;
    hwloc_nodeset_t memory_nodes = hwloc_bitmap_alloc();
    topology->threads = g_new(struct cpu_thread, hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU));
    for (hwloc_obj_t thread = NULL; (thread = hwloc_get_next_obj_inside_cpuset_by_type(
                                         machine, allowed, HWLOC_OBJ_PU, thread));) {
        hwloc_obj_t core =
            hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, thread) ?: thread;
        hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_PACKAGE, thread)
                                 ?: hwloc_get_root_obj(machine);
        topology->n_cores += core != last_core;
        topology->n_sockets += socket != last_socket;
        last_core = core;
        last_socket = socket;
        /* Memory that has no processors of its own, such as HBM, is numbered after the rest. */
        unsigned memory_node = MAX(hwloc_bitmap_first(thread->nodeset), 0);
        hwloc_bitmap_set(memory_nodes, memory_node);
        topology->threads[topology->n_threads++] = (struct cpu_thread){
            thread->os_index, topology->n_cores - 1, topology->n_sockets - 1, memory_node};
    }
    topology->n_memory_nodes = hwloc_bitmap_weight(memory_nodes);
    hwloc_bitmap_free(memory_nodes);
}

struct topology *topology_detect(GError **error)
{
    hwloc_topology_t machine;
    if (init_without_plugins(&machine) != 0) {
        set_errno_error(error, "start hwloc");
        return NULL;
    }
    struct topology *topology = NULL;
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    /* For a recorded machine hwloc answers that the process may run anywhere. */
    if (hwloc_topology_load(machine) == 0 &&
        hwloc_get_cpubind(machine, allowed, HWLOC_CPUBIND_THREAD) == 0) {
        topology = g_new0(struct topology, 1);
        list_threads(machine, allowed, topology);
    } else {
        set_errno_error(error, "find the node's processors");
    }
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(machine);
    return topology;
}

void topology_free(struct topology *topology)
{
    if (topology)
        g_free(topology->threads);
    g_free(topology);
}
