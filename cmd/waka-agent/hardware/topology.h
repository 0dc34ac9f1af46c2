/* The node's threads, cores, sockets and memory nodes, as hwloc finds them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A hardware thread: what the kernel calls a CPU. */
struct cpu_thread {
    unsigned number;      /* The kernel's. */
    unsigned core;        /* From 0, in the order of the topology's threads. */
    unsigned socket;      /* Likewise. */
    unsigned memory_node; /* The kernel's number. */
};

typedef struct topology {
    struct cpu_thread *threads; /* Those of a core are next to each other. */
    unsigned n_threads, n_cores, n_sockets, n_memory_nodes;
} Topology;

/* Only what this process may run on. hwloc's variables, such as HWLOC_XMLFILE, can put a recorded
 * machine in the place of this one. */
struct topology *topology_detect(GError **error);
void topology_free(struct topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)
