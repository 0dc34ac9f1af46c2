#include "cmd/waka-agent/hardware/gpu_variables.h"

static const char *list_gpus(struct arena *arena, const struct hardware *hardware,
                             const GArray *numbers, bool counts_from_0)
{
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < numbers->len; i++) {
        unsigned number = g_array_index(numbers, unsigned, i);
        g_string_append(list, i ? "," : "");
        if (hardware && number < hardware->n_gpus && *hardware->gpus[number]->identity)
            g_string_append(list, hardware->gpus[number]->identity);
        else
            g_string_append_printf(list, "%u", counts_from_0 ? i : number);
    }
    return arena_keep(arena, g_string_free(list, false), g_free);
}

char **gpu_variables(struct arena *arena, const struct hardware *hardware, const GArray *numbers,
                     bool others_are_closed)
{
    /* GPUs that are only numbers have no files to close. */
    const char *own = list_gpus(arena, hardware, numbers, others_are_closed && hardware->n_gpus);
    char **entries = arena_array(arena, char *, 4);
    if (hardware->vendor == GPU_VENDOR_AMD) {
        const char *from_0 = list_gpus(arena, NULL, numbers, true);
        entries[0] = arena_printf(arena, "ROCR_VISIBLE_DEVICES=%s", own);
        entries[1] = arena_printf(arena, "HIP_VISIBLE_DEVICES=%s", from_0);
        entries[2] = arena_printf(arena, "CUDA_VISIBLE_DEVICES=%s", from_0);
    } else {
        entries[0] = arena_printf(arena, "CUDA_VISIBLE_DEVICES=%s", own);
        entries[1] = "CUDA_DEVICE_ORDER=PCI_BUS_ID";
    }
    return entries;
}
