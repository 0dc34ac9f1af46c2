/* Stands in for NVIDIA's management library. The file that MOCK_NVML names has a line for each GPU,
 * followed by one for each of its MIG instances:
 *
 *     gpu BUS MINOR MIG_MODE UUID NAME
 *     mig GPU_INSTANCE COMPUTE_INSTANCE 0 UUID NAME
 *
 * A GPU is BUS percent busy, and has BUS megabytes in use.
 * A GPU named `lost` cannot be opened, and one named `crash` kills the process. With no file there
 * is no driver. Loading the library makes the file that MOCK_NVML_LOADED names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-identifier-naming) */

enum {
    LINES_MAX = 64,
    INSTANCES_MAX = 7,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    DRIVER_NOT_LOADED = 9,
    GPU_IS_LOST = 15,
};

static struct mock_device {
    char kind[4], uuid[96], name[96];
    unsigned first, second, mig_mode;
} lines[LINES_MAX + INSTANCES_MAX];

struct mock_pci_info {
    char short_address[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char address[32];
};

__attribute__((constructor)) static void note_loading(void)
{
    FILE *file = fopen(getenv("MOCK_NVML_LOADED") ?: "/dev/null", "w");
    if (file)
        fclose(file);
}

int nvmlInit_v2(void)
{
    FILE *file = fopen(getenv("MOCK_NVML") ?: "", "r");
    if (!file)
        return DRIVER_NOT_LOADED;
    for (struct mock_device *line = lines; line < lines + LINES_MAX; line++)
        if (fscanf(file, "%3s %u %u %u %95s %95[^\n]", line->kind, &line->first, /* NOLINT */
                   &line->second, &line->mig_mode, line->uuid, line->name) != 6)
            break;
    return fclose(file);
}

int nvmlShutdown(void)
{
    return 0;
}

const char *nvmlErrorString(int status)
{
    return status == GPU_IS_LOST ? "GPU is lost" : "Driver Not Loaded";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = 0;
    for (int i = 0; i < LINES_MAX; i++)
        *count += strcmp(lines[i].kind, "gpu") == 0;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct mock_device **gpu)
{
    for (*gpu = lines; strcmp((*gpu)->kind, "gpu") != 0 || index--;)
        ++*gpu;
    if (strcmp((*gpu)->name, "crash") == 0)
        abort();
    return strcmp((*gpu)->name, "lost") == 0 ? GPU_IS_LOST : 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, struct mock_device **device)
{
    for (*device = lines; *device < lines + LINES_MAX; ++*device)
        if (strcmp((*device)->uuid, uuid) == 0)
            return 0;
    return NOT_FOUND;
}

int nvmlDeviceGetUtilizationRates(const struct mock_device *device, unsigned percents[2])
{
    percents[0] = device->first;
    percents[1] = 0;
    return strcmp(device->kind, "gpu") == 0 ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetMemoryInfo(const struct mock_device *device, unsigned long long bytes[3])
{
    bytes[2] = (unsigned long long)device->first << 20;
    bytes[0] = bytes[2];
    bytes[1] = 0;
    return 0;
}

int nvmlDeviceGetName(const struct mock_device *device, char *text, unsigned size)
{
    return snprintf(text, size, "%s", device->name) < 0;
}

int nvmlDeviceGetUUID(const struct mock_device *device, char *text, unsigned size)
{
    return snprintf(text, size, "%s", device->uuid) < 0;
}

int nvmlDeviceGetMinorNumber(const struct mock_device *gpu, unsigned *minor)
{
    *minor = gpu->second;
    return 0;
}

int nvmlDeviceGetPciInfo_v3(const struct mock_device *gpu, struct mock_pci_info *info)
{
    *info = (struct mock_pci_info){.bus = gpu->first};
    return 0;
}

int nvmlDeviceGetMigMode(const struct mock_device *gpu, unsigned *current, unsigned *pending)
{
    *current = *pending = gpu->mig_mode;
    return strstr(gpu->name, "100") ? 0 : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxMigDeviceCount(const struct mock_device *gpu, unsigned *count)
{
    *count = INSTANCES_MAX;
    return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(struct mock_device *gpu, unsigned index,
                                        struct mock_device **instance)
{
    for (unsigned i = 0; i <= index; i++)
        if (strcmp(gpu[i + 1].kind, "mig") != 0)
            return NOT_FOUND;
    *instance = &gpu[index + 1];
    return 0;
}

int nvmlDeviceGetGpuInstanceId(const struct mock_device *instance, unsigned *id)
{
    *id = instance->first;
    return 0;
}

int nvmlDeviceGetComputeInstanceId(const struct mock_device *instance, unsigned *id)
{
    *id = instance->second;
    return 0;
}

/* NOLINTEND(readability-identifier-naming) */
