#include "cmd/waka-agent/hardware/amd.h"

#include <inttypes.h>

#include "cmd/waka-agent/hardware/sysfs.h"

#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"

enum {
    PCI_VENDOR_AMD = 0x1002
};

/* `location_id` is the bus, 5 bits of device and 3 of function. The partitions of one GPU have
 * their numbers in the place of the function, and no device of their own on the bus. */
static char *address_of(struct arena *arena, const char *properties)
{
    unsigned location = sysfs_number(properties, "location_id");
    const char *device =
        arena_printf(arena, "%04" PRIx64 ":%02x:%02x", sysfs_number(properties, "domain"),
                     location >> 8, location >> 3 & 0x1f);
    char *exact = arena_printf(arena, "%s.%u", device, location & 7);
    return *sysfs_read(arena, PCI_DEVICES "/%s/vendor", exact)
               ? exact
               : arena_printf(arena, "%s.0", device);
}

/* Only some boards have a product name. All have an instruction set: 90010 stands for gfx90a. */
static char *model_of(struct arena *arena, const char *address, const char *properties)
{
    const char *product = sysfs_read(arena, PCI_DEVICES "/%s/product_name", address);
    unsigned target = sysfs_number(properties, "gfx_target_version");
    if (!*product)
        product = "AMD GPU";
    return target ? arena_printf(arena, "%s gfx%u%x%x", product, target / 10000, target / 100 % 100,
                                 target % 100)
                  : (char *)product;
}

static Waka__Gpu *describe_gpu(struct arena *arena, const char *properties)
{
    Waka__Gpu *gpu = arena_message(arena, waka__gpu);
    gpu->address = address_of(arena, properties);
    gpu->model = model_of(arena, gpu->address, properties);
    gpu->memory_node = sysfs_memory_node(arena, gpu->address);
    uint64_t unique_id = sysfs_number(properties, "unique_id");
    if (unique_id)
        gpu->identity = arena_printf(arena, "GPU-%016" PRIx64, unique_id);

    unsigned minor = sysfs_number(properties, "drm_render_minor");
    arena_append(arena, gpu, files, arena_printf(arena, "/dev/dri/renderD%u", minor));
    for (char **name = sysfs_list(arena, "/sys/class/drm/renderD%u/device/drm", minor); *name;
         name++)
        if (g_str_has_prefix(*name, "card"))
            arena_append(arena, gpu, files, arena_printf(arena, "/dev/dri/%s", *name));
    return gpu;
}

/* Older boards have none, and with older drivers a GPU's partitions share one. */
static bool identities_are_distinct(const Waka__Hardware *found)
{
    for (size_t i = 0; i < found->n_gpus; i++) {
        if (!*found->gpus[i]->identity)
            return false;
        for (size_t j = 0; j < i; j++)
            if (g_str_equal(found->gpus[i]->identity, found->gpus[j]->identity))
                return false;
    }
    return true;
}

void amd_find_gpus(struct arena *arena, Waka__Hardware *found)
{
    for (char **node = sysfs_list(arena, KFD_NODES); *node; node++) {
        const char *properties = sysfs_read(arena, KFD_NODES "/%s/properties", *node);
        if (sysfs_number(properties, "simd_count")) /* The others are the processors. */
            arena_append(arena, found, gpus, describe_gpu(arena, properties));
    }
    bool has_identities = identities_are_distinct(found);
    for (size_t i = 0; i < found->n_gpus && !has_identities; i++)
        found->gpus[i]->identity = "";
    if (!found->n_gpus && sysfs_has_gpu_of(arena, PCI_VENDOR_AMD))
        found->gpu_error = "the amdgpu driver lists no GPU";
}
