/* --cpu-bind and --gpu-bind. */
#include <string.h>

#include "cmd/lib/commands/slurm/steps/steps.h"
#include "proto/base/idioms.h"

#define BINDING(name) WAKA__STEP_COMMAND__BINDING__BINDING_##name

enum {
    LIST_ITEMS_MAX = 4096,
    THREAD_NUMBER_MAX = 8191,
    MASK_BITS = 64,
};

/* Takes `verbose,` and `quiet,` off the front, where they may also stand alone. */
static const char *after_verbosity(const char *value, bool *is_verbose)
{
    for (;;) {
        g_autofree char *word = g_ascii_strdown(value, (gssize)strcspn(value, ","));
        if (!g_strv_contains((const char *[]){"q", "quiet", "v", "verbose", NULL}, word))
            return value;
        *is_verbose = *word == 'v';
        value += strlen(word) + (value[strlen(word)] == ',');
    }
}

/* The items after the colon, where `ITEM*COUNT` is repeated. They are hexadecimal masks, or else
 * numbers that become such. NULL if the list is malformed. */
static GPtrArray *read_masks(struct arena *arena, const char *value, bool are_numbers)
{
    GPtrArray *masks = arena_list(arena);
    for (char **item = arena_words(arena, g_strsplit(strchr(value, ':') + 1, ",", -1)); *item;
         item++) {
        char *repeats = *item, *text = strsep(&repeats, "*");
        bool has_prefix = g_ascii_strncasecmp(text, "0x", 2) == 0;
        text += has_prefix ? 2 : 0;
        guint64 count = 1, number = 0;
        if (!*text || text[strspn(text, "0123456789abcdefABCDEF")] ||
            (repeats &&
             !g_ascii_string_to_unsigned(repeats, 10, 1, LIST_ITEMS_MAX, &count, NULL)) ||
            masks->len + count > LIST_ITEMS_MAX ||
            (are_numbers && !g_ascii_string_to_unsigned(text, has_prefix ? 16 : 10, 0,
                                                        THREAD_NUMBER_MAX, &number, NULL)))
            return NULL;
        if (are_numbers)
            text = arena_printf(arena, "%x%.*d", 1U << number % 4, (int)number / 4, 0);
        while (count--)
            g_ptr_array_add(masks, text);
    }
    return masks->len ? masks : NULL;
}

static bool read_cpu_binding(struct cli *cli, const char *typed, Waka__StepCommand *command,
                             GError **error)
{
    static const struct {
        const char *word;
        Waka__StepCommand__Binding binding;
    } kinds[] = {
        {"", BINDING(DEFAULT)},          {"none", BINDING(NONE)},
        {"no", BINDING(NONE)},           {"cores", BINDING(OWN)},
        {"core", BINDING(OWN)},          {"threads", BINDING(OWN)},
        {"thread", BINDING(OWN)},        {"rank", BINDING(OWN)},
        {"sockets", BINDING(SOCKET)},    {"socket", BINDING(SOCKET)},
        {"ldoms", BINDING(MEMORY_NODE)}, {"ldom", BINDING(MEMORY_NODE)},
    };
    bool is_verbose = false;
    g_autofree char *value = g_ascii_strdown(after_verbosity(typed, &is_verbose), -1);
    char *comma = strchr(value, ':') ? NULL : strchr(value, ',');
    if (comma && !*after_verbosity(comma + 1, &is_verbose))
        *comma = '\0';
    command->tells_binding = is_verbose;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        command->binding = kinds[i].binding;
        if (g_str_equal(value, kinds[i].word))
            return true;
    }
    bool is_map = g_str_has_prefix(value, "map_cpu:");
    const GPtrArray *masks = is_map || g_str_has_prefix(value, "mask_cpu:")
                                 ? read_masks(cli->arena, value, is_map)
                                 : NULL;
    if (!masks)
        return fail_usage(error,
                          "--cpu-bind takes none, cores, threads, rank, sockets, ldoms, "
                          "map_cpu:LIST or mask_cpu:LIST, not '%s'",
                          typed);
    command->binding = BINDING(MASKS);
    command->masks = (char **)masks->pdata;
    command->n_masks = masks->len;
    return true;
}

static bool read_gpu_binding(struct cli *cli, const char *typed, Waka__StepCommand *command,
                             GError **error)
{
    const char *value = after_verbosity(typed, &(bool){false}), *colon = strchr(value, ':');
    bool is_map = g_str_has_prefix(value, "map_gpu:"),
         is_single = g_str_has_prefix(value, "single:");
    const GPtrArray *masks = is_map || g_str_has_prefix(value, "mask_gpu:")
                                 ? read_masks(cli->arena, value, is_map)
                                 : NULL;
    guint64 count = 0;
    if (is_single || g_str_has_prefix(value, "per_task:"))
        g_ascii_string_to_unsigned(colon + 1, 10, 1, MASK_BITS, &count, NULL);
    for (unsigned i = 0; masks && i < masks->len; i++)
        arena_append(cli->arena, command, gpu_masks, g_ascii_strtoull(masks->pdata[i], NULL, 16));
    for (unsigned i = 0; count && i < (is_single ? MASK_BITS * count : MASK_BITS / count); i++)
        arena_append(cli->arena, command, gpu_masks,
                     is_single ? UINT64_C(1) << i / count
                               : UINT64_MAX >> (MASK_BITS - count) << i * count);
    if (g_str_equal(value, "none"))
        arena_append(cli->arena, command, gpu_masks, UINT64_MAX);
    if (g_str_equal(value, "closest"))
        cli_warn(cli,
                 "--gpu-bind=closest has no effect; --gpu-bind=single:1 gives each task a GPU");
    return command->n_gpu_masks || !*value || g_str_equal(value, "closest") ||
           fail_usage(error,
                      "--gpu-bind takes none, single:TASKS, per_task:GPUS, map_gpu:LIST or "
                      "mask_gpu:LIST, not '%s'",
                      typed);
}

bool step_binding_read(struct cli *cli, const struct arguments *arguments,
                       Waka__StepCommand *command, GError **error)
{
    const char *of_cpus =
        option_value(arguments, "cpu_bind") ?: srun_option(cli, arguments, "cpu-bind");
    return read_cpu_binding(cli, of_cpus ?: "", command, error) &&
           read_gpu_binding(cli, srun_option(cli, arguments, "gpu-bind") ?: "", command, error);
}
