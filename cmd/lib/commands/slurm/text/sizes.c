#include "cmd/lib/commands/slurm/text/sizes.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "sched/model/job_overview.h"
#include "sched/model/selector.h"
#include "sched/model/split.h"
#include "sched/resource/gres.h"
#include "sched/text/charges.h"

static const char units[] = "KMGTP";

const char *slurm_size(struct arena *arena, uint64_t size_kb, char unit)
{
    if (!size_kb)
        return "0";
    double size = (double)size_kb;
    const char *at = units;
    for (; at[1] && (unit ? *at != unit : size >= 1024 && (uint64_t)size % 512 == 0); at++)
        size /= 1024;
    return arena_printf(arena, "%.*f%c", size == (double)(uint64_t)size ? 0 : 2, size, *at);
}

bool slurm_size_parse(const char *text, uint64_t *size_mb, GError **error)
{
    g_autofree char *digits = g_strndup(text, strspn(text, "0123456789"));
    const char *suffix = text + strlen(digits);
    const char *unit = strchr(units, *suffix ? g_ascii_toupper(*suffix) : 'M');
    guint64 number;
    if (!unit || (*suffix && suffix[1] && g_ascii_strcasecmp(suffix + 1, "B") != 0) ||
        !g_ascii_string_to_unsigned(digits, 10, 0, UINT64_MAX >> 10 * (unit - units + 1), &number,
                                    NULL))
        return fail_usage(
            error, "'%s' is not a size: write a whole number, and perhaps K, M, G or T", text);
    *size_mb = ((number << 10 * (unit - units)) + 1023) / 1024;
    return true;
}

const char *slurm_gres_name(struct arena *arena, const char *name)
{
    return gres_same_base(name, GRES_GPUS) ? arena_printf(arena, "gpu%s", name + strlen(GRES_GPUS))
                                           : name;
}

static void add_gres(struct arena *arena, struct slurm_tres *tres, const char *name, uint64_t count)
{
    Waka__Gres *entry = gres_find(tres->gres, tres->n_gres, name);
    if (!entry) {
        entry = gres_new(arena, name, 0);
        arena_append(arena, tres, gres, entry);
    }
    entry->count = MIN(entry->count + count, UINT32_MAX);
}

void slurm_tres_add(struct arena *arena, struct slurm_tres *tres, const Waka__Resources *resources,
                    uint64_t count)
{
    tres->cpus += resources->procs * count;
    tres->memory_mb += resources->memory_mb * count;
    for (size_t i = 0; i < resources->n_gres; i++)
        add_gres(arena, tres, resources->gres[i]->name, resources->gres[i]->count * count);
}

struct slurm_tres slurm_asked_tres(struct arena *arena, const Waka__JobSpec *spec)
{
    struct slurm_tres tres = {
        .nodes = job_least_nodes(spec), .licences = spec->tokens, .n_licences = spec->n_tokens};
    for (size_t i = 0; i < spec->n_chunks; i++)
        for_each_need (need, spec->chunks[i])
            slurm_tres_add(arena, &tres, need->each, need->times);
    /* These are not the sum of the needs, but the most of them. */
    struct job_size size = job_size(spec);
    tres.cpus = size.procs;
    tres.memory_mb = size.memory_mb;
    return tres;
}

struct slurm_tres slurm_job_tres(struct arena *arena, const Waka__Job *job)
{
    if (job_is_waiting(job->status) || !job->status->n_shares)
        return slurm_asked_tres(arena, job->spec);
    struct slurm_tres tres = {.licences = job->spec->tokens,
                              .n_licences = job->spec->n_tokens,
                              .charge = job->status->charge};
    for (size_t i = 0; i < job->status->n_shares; i++) {
        if (share_is_global(job->status->shares[i]))
            continue;
        slurm_tres_add(arena, &tres, job->status->shares[i]->resources, 1);
        tres.nodes++;
    }
    return tres;
}

/* A resource with a type is listed without it too. */
static void list_gres(struct arena *arena, const struct slurm_tres *tres, GPtrArray *items)
{
    struct slurm_tres listed = {0};
    for (size_t i = 0; i < tres->n_gres; i++) {
        const char *name = tres->gres[i]->name;
        add_gres(arena, &listed, arena_substring(arena, name, gres_base_length(name)),
                 tres->gres[i]->count);
        if (gres_has_type(name))
            add_gres(arena, &listed, name, tres->gres[i]->count);
    }
    for (size_t i = 0; i < listed.n_gres; i++)
        g_ptr_array_add(items, arena_printf(arena, "gres/%s=%u",
                                            slurm_gres_name(arena, listed.gres[i]->name),
                                            listed.gres[i]->count));
}

static int compare_items(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

const char *slurm_tres_text(struct arena *arena, const struct slurm_tres *tres,
                            enum slurm_tres_order order, char unit)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    if (tres->cpus)
        g_ptr_array_add(items, arena_printf(arena, "cpu=%" PRIu64, tres->cpus));
    if (tres->memory_mb)
        g_ptr_array_add(
            items, arena_printf(arena, "mem=%s", slurm_size(arena, tres->memory_mb * 1024, unit)));
    if (tres->nodes)
        g_ptr_array_add(items, arena_printf(arena, "node=%" PRIu64, tres->nodes));
    uint64_t billing =
        tres->charge ? (uint64_t)(tres->charge->rate + RATE_SCALE / 2) / RATE_SCALE : tres->cpus;
    if (tres->cpus && !tres->is_unbilled)
        g_ptr_array_add(items, arena_printf(arena, "billing=%" PRIu64, billing));
    list_gres(arena, tres, items);
    for (size_t i = 0; i < tres->n_licences; i++)
        g_ptr_array_add(items, arena_printf(arena, "license/%s=%u", tres->licences[i]->name,
                                            tres->licences[i]->count));
    if (order == SLURM_TRES_BY_NAME)
        g_ptr_array_sort(items, compare_items);
    g_ptr_array_add(items, NULL);
    return arena_keep(arena, g_strjoinv(",", (char **)items->pdata), g_free);
}
