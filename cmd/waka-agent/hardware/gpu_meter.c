#include "cmd/waka-agent/hardware/gpu_meter.h"

#include <sys/socket.h>
#include <unistd.h>

#include "cmd/waka-agent/hardware/nvml.h"
#include "cmd/waka-agent/hardware/sysfs.h"
#include "proto/base/idioms.h"

enum {
    PAUSE_US_MIN = G_USEC_PER_SEC,
    ANSWER_AGE_US_MAX = 30 * G_USEC_PER_SEC,
};

/* An answer is one of these for each GPU. */
struct gpu_use {
    bool is_known;
    unsigned percent;
    uint64_t memory_kb;
};

struct gpu_meter {
    int fd;
    size_t gpu_count;
    struct gpu_use *uses;
    bool awaits_answer;
    int64_t asked_us, last_answer_asked_us;
};

static struct gpu_use ask_amd(const Waka__Gpu *gpu)
{
    g_autoptr(Arena) arena = arena_new();
    const char *percent = sysfs_read(arena, PCI_DEVICES "/%s/gpu_busy_percent", gpu->address);
    const char *bytes = sysfs_read(arena, PCI_DEVICES "/%s/mem_info_vram_used", gpu->address);
    return (struct gpu_use){*percent && *bytes, g_ascii_strtoull(percent, NULL, 10),
                            g_ascii_strtoull(bytes, NULL, 10) >> 10};
}

/* The library does not tell how busy a MIG instance is. */
static struct gpu_use ask_nvidia(const struct nvml *nvml, const Waka__Gpu *gpu)
{
    void *handle;
    struct nvml_utilization utilization;
    struct nvml_memory memory;
    if (nvml->gpu_named(gpu->identity, &handle) != NVML_SUCCESS ||
        nvml->utilization(handle, &utilization) != NVML_SUCCESS ||
        nvml->memory(handle, &memory) != NVML_SUCCESS)
        return (struct gpu_use){0};
    return (struct gpu_use){true, utilization.gpu_percent, memory.used_bytes >> 10};
}

/* The partitions of one of AMD's GPUs have only their sum. */
static bool has_own_address(const struct hardware *hardware, size_t number)
{
    for (size_t i = 0; i < hardware->n_gpus; i++)
        if (i != number && g_str_equal(hardware->gpus[i]->address, hardware->gpus[number]->address))
            return false;
    return true;
}

/* Between questions no device is open, so that an administrator can divide or reset it. */
static G_NORETURN void answer_in_child(const struct hardware *hardware, struct gpu_use *uses)
{
    struct nvml nvml;
    bool has_library = hardware->vendor == GPU_VENDOR_NVIDIA && nvml_load(&nvml);
    for (char question; read(STDIN_FILENO, &question, 1) == 1;) {
        bool is_open = has_library && nvml.init() == NVML_SUCCESS;
        for (size_t i = 0; i < hardware->n_gpus; i++) {
            bool asks_amd = hardware->vendor == GPU_VENDOR_AMD && has_own_address(hardware, i);
            uses[i] = is_open    ? ask_nvidia(&nvml, hardware->gpus[i])
                      : asks_amd ? ask_amd(hardware->gpus[i])
                                 : (struct gpu_use){0};
        }
        if (is_open)
            nvml.shutdown();
        send(STDIN_FILENO, uses, hardware->n_gpus * sizeof *uses, 0);
    }
    _exit(0);
}

struct gpu_meter *gpu_meter_start(const struct hardware *hardware)
{
    int ends[2];
    if (!hardware->report.n_gpus ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    struct gpu_meter *meter = new_struct(struct gpu_meter, ends[0], hardware->n_gpus,
                                         g_new0(struct gpu_use, hardware->n_gpus));
    if (fork() == 0) {
        nvml_prepare_child(ends[1]);
        answer_in_child(hardware, meter->uses);
    }
    close(ends[1]);
    return meter;
}

void gpu_meter_stop(struct gpu_meter *meter)
{
    close(meter->fd);
    g_free(meter->uses);
    g_free(meter);
}

static void take_answer_and_ask(struct gpu_meter *meter, int64_t now_us)
{
    if (meter->awaits_answer &&
        recv(meter->fd, meter->uses, meter->gpu_count * sizeof *meter->uses, MSG_DONTWAIT) > 0) {
        meter->awaits_answer = false;
        meter->last_answer_asked_us = meter->asked_us;
    }
    if (!meter->awaits_answer && now_us - meter->asked_us >= PAUSE_US_MIN) {
        meter->awaits_answer = send(meter->fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
        meter->asked_us = now_us;
    }
}

void gpu_meter_read(struct gpu_meter *meter, const GArray *numbers, Waka__RunSample *sample)
{
    int64_t now_us = g_get_monotonic_time();
    if (numbers->len)
        take_answer_and_ask(meter, now_us);
    /* An answer from before the run began is about another run. */
    int64_t age_us = now_us - meter->last_answer_asked_us;
    if (age_us > ANSWER_AGE_US_MAX || (uint64_t)age_us / 1000 > sample->usage->wall_ms)
        return;
    for (unsigned i = 0; i < numbers->len; i++) {
        unsigned number = g_array_index(numbers, unsigned, i);
        if (number >= meter->gpu_count || !meter->uses[number].is_known)
            continue;
        sample->gpus++;
        sample->gpu_percent += meter->uses[number].percent;
        sample->gpu_memory_kb += meter->uses[number].memory_kb;
    }
}
