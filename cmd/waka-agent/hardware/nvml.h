/* As much as we use of NVIDIA's management library (NVML), which comes with the driver. With a
 * broken GPU it may hang or crash, and it keeps devices open. So only a child of the agent loads
 * it. */
#pragma once

#include <stdbool.h>

enum {
    NVML_SUCCESS = 0,
    NVML_NOT_SUPPORTED = 3,
    NVML_NOT_FOUND = 6,
    NVML_MIG_ENABLED = 1,
    NVML_TEXT_BYTES = 96,
};

struct nvml_pci_info {
    char short_address[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char address[32];
};

struct nvml_utilization {
    unsigned gpu_percent, memory_percent;
};

struct nvml_memory {
    unsigned long long total_bytes, free_bytes, used_bytes;
};

/* A `void *` is a GPU or an instance. */
struct nvml {
    const char *(*error_text)(int status);
    int (*init)(void);
    int (*shutdown)(void);
    int (*count)(unsigned *count);
    int (*gpu_at)(unsigned index, void **gpu);
    int (*name)(void *gpu, char *text, unsigned size);
    int (*uuid)(void *gpu, char *text, unsigned size);
    int (*minor)(void *gpu, unsigned *minor);
    int (*pci_info)(void *gpu, struct nvml_pci_info *info);
    int (*gpu_named)(const char *uuid, void **gpu);
    int (*utilization)(void *gpu, struct nvml_utilization *utilization);
    int (*memory)(void *gpu, struct nvml_memory *memory);
    /* Drivers older than MIG lack the rest. */
    int (*mig_mode)(void *gpu, unsigned *current, unsigned *pending);
    int (*instances_max)(void *gpu, unsigned *count);
    int (*instance_at)(void *gpu, unsigned index, void **instance);
    int (*gpu_instance_id)(void *instance, unsigned *id);
    int (*compute_instance_id)(void *instance, unsigned *id);
};

/* After a failure dlerror() says why. */
bool nvml_load(struct nvml *nvml);

/* For a new child of the agent, which is to talk to it through `fd`. That becomes its standard
 * input, and the agent's other descriptors are closed: a process that is stuck in a driver cannot
 * be killed, and must not hold the spool's lock. */
void nvml_prepare_child(int fd);
