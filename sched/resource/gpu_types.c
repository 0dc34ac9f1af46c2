#include "sched/resource/gpu_types.h"

#include "sched/resource/gres.h"

enum {
    TYPE_BYTES_MAX = 48
};

/* In lower case. A dot stays within a word, for profiles such as `1g.5gb`. */
static GStrv words_of(const char *text)
{
    g_autofree char *folded = g_ascii_strdown(text, -1);
    g_auto(GStrv) parts =
        g_strsplit(g_strcanon(folded, G_CSET_a_2_z G_CSET_DIGITS ".", ' '), " ", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return g_strv_builder_end(words);
}

/* The words after `MIG`, or none. */
static char **profile_of(char **words)
{
    while (*words && !g_str_equal(*words, "mig"))
        words++;
    return *words ? words + 1 : words;
}

/* The first word with a digit. A bare number goes with the word before it, as in `rtx3090`. */
char *gpu_type_of_model(const char *model)
{
    g_auto(GStrv) words = words_of(model);
    char **word = words;
    while (*word && word[1] && !strpbrk(*word, G_CSET_DIGITS))
        word++;
    GString *type = g_string_new(*word && word > words && g_ascii_isdigit(**word) ? word[-1] : "");
    g_string_append(type, *word ?: "gpu");
    for (char **part = profile_of(words); *part; part++)
        g_string_append_printf(type, "_%s", *part);
    return g_string_free(g_string_truncate(type, TYPE_BYTES_MAX), false);
}

static bool is_adjacent_words(const char *part, char **words)
{
    for (; *words; words++) {
        const char *rest = part;
        for (char **word = words; *rest && *word && g_str_has_prefix(rest, *word); word++)
            rest += strlen(*word);
        if (!*rest)
            return true;
    }
    return false;
}

static bool type_names(const char *type, const Waka__Gpu *gpu)
{
    if (g_str_equal(type, gpu->type))
        return true;
    g_auto(GStrv) parts = words_of(type);
    g_auto(GStrv) words = words_of(gpu->model);
    for (char **part = parts; *part; part++)
        if (!is_adjacent_words(*part, words))
            return false;
    for (char **word = profile_of(words); *word; word++)
        if (!g_strv_contains((const char *const *)parts, *word))
            return false;
    return true;
}

struct declared_type {
    const Waka__Gres *gres;
    GArray *named; /* Of unsigned: the numbers of the GPUs that it names. */
};

static void clear_declared(void *declared)
{
    g_array_unref(((struct declared_type *)declared)->named);
}

static int compare_narrowest_first(const void *left, const void *right)
{
    return (int)((const struct declared_type *)left)->named->len -
           (int)((const struct declared_type *)right)->named->len;
}

/* The narrowest first, so that `a100` does not take the GPUs that `a100_80gb` needs. */
static GArray *list_declared(const Waka__Resources *capacity, const Waka__Hardware *found)
{
    GArray *types = g_array_new(false, false, sizeof(struct declared_type));
    g_array_set_clear_func(types, clear_declared);
    for (size_t i = 0; i < capacity->n_gres; i++) {
        const char *name = capacity->gres[i]->name;
        if (!gres_counts_as(name, GRES_GPUS) || !gres_has_type(name))
            continue;
        struct declared_type type = {capacity->gres[i],
                                     g_array_new(false, false, sizeof(unsigned))};
        for (unsigned number = 0; number < found->n_gpus; number++)
            if (type_names(name + gres_base_length(name) + 1, found->gpus[number]))
                g_array_append_val(type.named, number);
        g_array_append_val(types, type);
    }
    g_array_sort(types, compare_narrowest_first);
    return types;
}

const Waka__Gres *gpu_types_assign(const Waka__Resources *capacity, const Waka__Hardware *found,
                                   const Waka__Gres **kinds)
{
    for (size_t number = 0; number < found->n_gpus; number++)
        kinds[number] = NULL;
    g_autoptr(GArray) types = list_declared(capacity, found);
    const Waka__Gres *unmet = NULL;
    for (unsigned i = 0; i < types->len; i++) {
        struct declared_type type = g_array_index(types, struct declared_type, i);
        uint32_t count = 0;
        for (unsigned j = 0; j < type.named->len && count < type.gres->count; j++) {
            const Waka__Gres **kind = &kinds[g_array_index(type.named, unsigned, j)];
            count += !*kind;
            *kind = *kind ?: type.gres;
        }
        if (count < type.gres->count)
            unmet = type.gres;
    }
    return unmet;
}
