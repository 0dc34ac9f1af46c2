#include "cmd/waka-agent/hardware/nvml.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

bool nvml_load(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return false;
#define LOAD(member, symbol) (nvml->member = dlsym(library, symbol))
    if (!(LOAD(instances_max, "nvmlDeviceGetMaxMigDeviceCount") &&
          LOAD(instance_at, "nvmlDeviceGetMigDeviceHandleByIndex") &&
          LOAD(gpu_instance_id, "nvmlDeviceGetGpuInstanceId") &&
          LOAD(compute_instance_id, "nvmlDeviceGetComputeInstanceId") &&
          LOAD(mig_mode, "nvmlDeviceGetMigMode")))
        nvml->mig_mode = NULL;
    return LOAD(error_text, "nvmlErrorString") && LOAD(init, "nvmlInit_v2") &&
           LOAD(shutdown, "nvmlShutdown") && LOAD(count, "nvmlDeviceGetCount_v2") &&
           LOAD(gpu_at, "nvmlDeviceGetHandleByIndex_v2") && LOAD(name, "nvmlDeviceGetName") &&
           LOAD(uuid, "nvmlDeviceGetUUID") && LOAD(minor, "nvmlDeviceGetMinorNumber") &&
           LOAD(pci_info, "nvmlDeviceGetPciInfo_v3") &&
           LOAD(gpu_named, "nvmlDeviceGetHandleByUUID") &&
           LOAD(utilization, "nvmlDeviceGetUtilizationRates") &&
           LOAD(memory, "nvmlDeviceGetMemoryInfo");
#undef LOAD
}

void nvml_prepare_child(int fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(fd, STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    signal(SIGCHLD, SIG_DFL); /* The library runs nvidia-modprobe, and waits for it. */
    signal(SIGTERM, SIG_DFL); /* The agent's handlers write to descriptors that are now closed. */
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
}
