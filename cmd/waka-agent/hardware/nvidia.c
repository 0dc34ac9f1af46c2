#include "cmd/waka-agent/hardware/nvidia.h"

#include <dlfcn.h>
#include <glib-unix.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cmd/waka-agent/hardware/nvml.h"
#include "cmd/waka-agent/hardware/sysfs.h"
#include "proto/message.h"

enum {
    PCI_VENDOR_NVIDIA = 0x10de,
    /* Within systemd's time for a start, and the default lease of the jobs that wait to be adopted.
     */
    ANSWER_WAIT_S = 60,
};

struct nvidia_search {
    struct nvml nvml;
    struct arena *arena;
    Waka__Hardware *found;
};

static bool succeeds(const struct nvidia_search *search, int status)
{
    if (status != NVML_SUCCESS)
        search->found->gpu_error = arena_printf(search->arena, "NVIDIA's library says: %s",
                                                search->nvml.error_text(status));
    return status == NVML_SUCCESS;
}

/* Returns NULL if the library fails. */
static Waka__Gpu *describe(const struct nvidia_search *search, void *handle, char *address,
                           unsigned minor)
{
    Waka__Gpu *gpu = arena_message(search->arena, waka__gpu);
    gpu->model = arena_array(search->arena, char, NVML_TEXT_BYTES + 1);
    gpu->identity = arena_array(search->arena, char, NVML_TEXT_BYTES + 1);
    gpu->address = address;
    gpu->memory_node = sysfs_memory_node(search->arena, address);
    arena_append(search->arena, gpu, files, arena_printf(search->arena, "/dev/nvidia%u", minor));
    return succeeds(search, search->nvml.name(handle, gpu->model, NVML_TEXT_BYTES)) &&
                   succeeds(search, search->nvml.uuid(handle, gpu->identity, NVML_TEXT_BYTES))
               ? gpu
               : NULL;
}

/* The right to use an instance is two more device files, whose numbers the driver lists. */
static bool add_access_files(const struct nvidia_search *search, void *instance, unsigned minor,
                             Waka__Gpu *gpu)
{
    struct arena *arena = search->arena;
    unsigned outer, inner;
    if (!succeeds(search, search->nvml.gpu_instance_id(instance, &outer)) ||
        !succeeds(search, search->nvml.compute_instance_id(instance, &inner)))
        return false;
    const char *minors = sysfs_read(arena, "/proc/driver/nvidia-caps/mig-minors");
    const char *keys[] = {arena_printf(arena, "gpu%u/gi%u/access", minor, outer),
                          arena_printf(arena, "gpu%u/gi%u/ci%u/access", minor, outer, inner)};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        unsigned number = sysfs_number(minors, keys[i]);
        if (number)
            arena_append(arena, gpu, files,
                         arena_printf(arena, "/dev/nvidia-caps/nvidia-cap%u", number));
    }
    return true;
}

static void add_instances(const struct nvidia_search *search, void *handle, char *address,
                          unsigned minor)
{
    unsigned count = 0;
    succeeds(search, search->nvml.instances_max(handle, &count));
    for (unsigned i = 0; i < count; i++) {
        void *instance;
        int status = search->nvml.instance_at(handle, i, &instance);
        Waka__Gpu *gpu = status != NVML_NOT_FOUND && succeeds(search, status)
                             ? describe(search, instance, address, minor)
                             : NULL;
        if (gpu && add_access_files(search, instance, minor, gpu))
            arena_append(search->arena, search->found, gpus, gpu);
    }
}

static void add_gpu(const struct nvidia_search *search, unsigned index)
{
    const struct nvml *nvml = &search->nvml;
    void *handle;
    struct nvml_pci_info pci;
    unsigned minor, mode = 0, pending_mode;
    if (!succeeds(search, nvml->gpu_at(index, &handle)) ||
        !succeeds(search, nvml->pci_info(handle, &pci)) ||
        !succeeds(search, nvml->minor(handle, &minor)))
        return;
    int status = nvml->mig_mode ? nvml->mig_mode(handle, &mode, &pending_mode) : NVML_NOT_SUPPORTED;
    if (status != NVML_NOT_SUPPORTED && !succeeds(search, status))
        return;
    char *address =
        arena_printf(search->arena, "%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
    if (status == NVML_SUCCESS && mode == NVML_MIG_ENABLED) {
        add_instances(search, handle, address, minor);
        return;
    }
    Waka__Gpu *gpu = describe(search, handle, address, minor);
    if (gpu)
        arena_append(search->arena, search->found, gpus, gpu);
}

static int compare_addresses(const void *left, const void *right, void *unused)
{
    return strcmp((*(Waka__Gpu *const *)left)->address, (*(Waka__Gpu *const *)right)->address);
}

static void ask_library(struct arena *arena, Waka__Hardware *found)
{
    struct nvidia_search search = {.arena = arena, .found = found};
    if (!nvml_load(&search.nvml)) {
        found->gpu_error = arena_printf(arena, "%s", dlerror());
        return;
    }
    if (!succeeds(&search, search.nvml.init()))
        return;
    unsigned count = 0;
    succeeds(&search, search.nvml.count(&count));
    for (unsigned i = 0; i < count; i++)
        add_gpu(&search, i);
    search.nvml.shutdown();
    g_qsort_with_data(found->gpus, (int)found->n_gpus, sizeof(Waka__Gpu *), compare_addresses,
                      NULL);
}

static G_NORETURN void answer_in_child(int fd)
{
    nvml_prepare_child(fd);
    Waka__Hardware found = WAKA__HARDWARE__INIT;
    found.gpus_are_known = true; /* Tells an answer from none. */
    ask_library(arena_new(), &found);
    ProtobufCBinaryData packed = binary_of_bytes(message_pack(&found));
    _exit(write(STDIN_FILENO, packed.data, packed.len) < 0);
}

/* A message to unref. NULL, or an empty one, if no whole answer came in time. */
static const Waka__Hardware *read_answer(int fd)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    struct pollfd source = {fd, POLLIN};
    char part[4096];
    for (ssize_t size; poll(&source, 1, ANSWER_WAIT_S * 1000) > 0;) {
        if ((size = read(fd, part, sizeof part)) <= 0)
            return message_unpack(&waka__hardware__descriptor, answer->str, answer->len);
        g_string_append_len(answer, part, size);
    }
    return NULL;
}

void nvidia_find_gpus(struct arena *arena, Waka__Hardware *found)
{
    if (!sysfs_has_gpu_of(arena, PCI_VENDOR_NVIDIA))
        return;
    found->gpu_error = "NVIDIA's library crashed, or did not answer within a minute";
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
        return;
    pid_t child = fork();
    if (child == 0)
        answer_in_child(ends[1]);
    close(ends[1]);
    const Waka__Hardware *answer =
        arena_keep(arena, read_answer(ends[0]), (GDestroyNotify)message_unref);
    close(ends[0]);
    if (!answer && child > 0)
        kill(child, SIGKILL);
    if (!answer || !answer->gpus_are_known)
        return;
    found->gpus = answer->gpus;
    found->n_gpus = answer->n_gpus;
    found->gpu_error = answer->gpu_error;
}
