#include "cmd/waka-agent/hardware/hardware.h"

#include <unistd.h>

#include "cmd/waka-agent/hardware/amd.h"
#include "cmd/waka-agent/hardware/nvidia.h"
#include "proto/base/idioms.h"
#include "sched/resource/gpu_types.h"
#include "sched/resource/gres.h"

/* A node has one vendor's GPUs. Beside NVIDIA's, one of AMD's is the display of its processor. */
static void detect_gpus(struct hardware *hardware, const struct agent_settings *settings)
{
    Waka__Hardware *report = &hardware->report;
    nvidia_find_gpus(hardware->arena, report);
    hardware->vendor = GPU_VENDOR_NVIDIA;
    if (!report->n_gpus && !*report->gpu_error) {
        amd_find_gpus(hardware->arena, report);
        hardware->vendor = report->n_gpus ? GPU_VENDOR_AMD : GPU_VENDOR_UNKNOWN;
    }
    for (size_t i = 0; i < report->n_gpus; i++)
        report->gpus[i]->type =
            arena_keep(hardware->arena, gpu_type_of_model(report->gpus[i]->model), g_free);
    hardware->gpus = report->gpus;
    hardware->n_gpus = report->n_gpus;
    /* With no sign of either vendor, the GPUs that its own settings declare are another's. */
    report->gpus_are_known = report->n_gpus || *report->gpu_error ||
                             !gres_count(settings->gres, settings->gres_count, GRES_GPUS);
}

static void take_named_files(struct hardware *hardware, const struct agent_settings *settings)
{
    for (size_t i = 0; i < settings->device_count; i++) {
        struct device_file device = settings->devices[i];
        if (access(device.path, F_OK) != 0)
            hardware->report.missing_file = device.path;
        if (!gres_counts_as(device.resource, GRES_GPUS))
            continue;
        Waka__Gpu *gpu = arena_message(hardware->arena, waka__gpu);
        gpu->memory_node = -1;
        arena_append(hardware->arena, gpu, files, device.path);
        arena_append(hardware->arena, hardware, gpus, gpu);
    }
}

static void log_findings(const Waka__Hardware *report)
{
    g_message("found sockets=%u cores=%u threads=%u memory_nodes=%u gpus=%zu", report->sockets,
              report->cores, report->threads, report->memory_nodes, report->n_gpus);
    if (*report->gpu_error)
        g_warning("some GPUs may be missing: %s", report->gpu_error);
    if (*report->missing_file)
        g_warning("the device file %s does not exist", report->missing_file);
}

struct hardware *hardware_detect(const struct agent_settings *settings, GError **error)
{
    struct topology *topology = topology_detect(error);
    if (!topology)
        return NULL;
    struct hardware *hardware =
        new_struct(struct hardware, topology, WAKA__HARDWARE__INIT, .arena = arena_new());
    hardware->report.sockets = topology->n_sockets;
    hardware->report.cores = topology->n_cores;
    hardware->report.threads = topology->n_threads;
    hardware->report.memory_nodes = topology->n_memory_nodes;
    take_named_files(hardware, settings);
    if (settings->detects_gpus && !hardware->n_gpus)
        detect_gpus(hardware, settings);
    log_findings(&hardware->report);
    return hardware;
}

void hardware_free(struct hardware *hardware)
{
    topology_free(hardware->topology);
    arena_free(hardware->arena);
    g_free(hardware);
}
