/* What the node has to give to runs: detected once, as the agent starts, or named in its settings.
 */
#pragma once

#include "cmd/lib/daemon/settings.h"
#include "cmd/waka-agent/hardware/topology.h"
#include "node.pb-c.h"
#include "proto/arena.h"

enum gpu_vendor {
    GPU_VENDOR_UNKNOWN,
    GPU_VENDOR_NVIDIA,
    GPU_VENDOR_AMD,
};

typedef struct hardware {
    struct topology *topology;
    Waka__Hardware report; /* For the cluster. */
    enum gpu_vendor vendor;
    /* By number: those that were detected, or that have files in the settings. If there are none
     * and the report does not say that they are known, GPUs are only numbers. */
    Waka__Gpu **gpus;
    size_t n_gpus;
    struct arena *arena;
} Hardware;

/* Borrows from `settings`. A GPU that cannot be found is no error: the report tells of it. */
struct hardware *hardware_detect(const struct agent_settings *settings, GError **error);
void hardware_free(struct hardware *hardware);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hardware, hardware_free)
