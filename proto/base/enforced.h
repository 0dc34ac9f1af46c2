/* The bits of Node.enforced: what a node's kernel holds its jobs to. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    ENFORCED_KNOWN = 1 << 0, /* The agent has said. */
    ENFORCED_PROCESSORS = 1 << 1,
    ENFORCED_MEMORY = 1 << 2,
    ENFORCED_PROCESSES = 1 << 3,
    ENFORCED_DEVICES = 1 << 4,
    ENFORCED_CLEANUP = 1 << 5, /* No process outlives its job. Any cgroup gives this. */
};

/* The names of those that are not set. */
static inline GStrv enforced_missing(uint32_t enforced)
{
    static const char *const names[] = {"processors", "memory", "processes", "devices", "cleanup"};
    g_autoptr(GStrvBuilder) missing = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!(enforced & ENFORCED_PROCESSORS << i))
            g_strv_builder_add(missing, names[i]);
    return g_strv_builder_end(missing);
}
