/* A run's shares say what it has on each node, but not how many units of which chunk that is for.
 * So the units are dealt out again, each to the first node that has the processors left.
 * `2:ncpus=4:mpiprocs=1` on n1 (4) and n2 (4) has a task on each.
 *
 * The units of a chunk with a split go round the nodes in turn, as far as their shares hold them:
 * 5 on 4 + 1 processors are 4 + 1, and on two whole nodes they are 3 + 2. */
#include "proto/base/run_tasks.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

struct dealing {
    Waka__Share *const *shares;
    size_t count;
    uint32_t *procs_left;
    uint32_t *tasks;
};

static uint32_t procs_of(const Waka__Resources *resources)
{
    return resources ? resources->procs : 0;
}

/* Returns how many units were left over. With `is_exact` false, a node takes a part of a unit. */
static uint32_t deal_units(struct dealing *dealing, const Waka__Chunk *chunk, uint32_t units,
                           bool is_exact)
{
    uint32_t procs = MAX(procs_of(chunk->unit), 1);
    for (size_t i = 0; i < dealing->count && units; i++) {
        if (*chunk->host && !g_str_equal(chunk->host, dealing->shares[i]->node))
            continue;
        uint32_t here = MIN((dealing->procs_left[i] + (is_exact ? 0 : procs - 1)) / procs, units);
        dealing->procs_left[i] -= MIN(here * procs, dealing->procs_left[i]);
        dealing->tasks[i] += here * (chunk->tasks ?: procs);
        units -= here;
    }
    return units;
}

/* Of any type, since an agent is told of none. */
static uint64_t count_held(const Waka__Resources *held, const char *name)
{
    size_t length = strcspn(name, ":");
    uint64_t count = 0;
    for (size_t i = 0; i < held->n_gres; i++)
        if (strncmp(held->gres[i]->name, name, length) == 0 &&
            strchr(":", held->gres[i]->name[length]))
            count += held->gres[i]->count;
    return count;
}

static uint32_t units_held(const Waka__Chunk *chunk, const Waka__Resources *held)
{
    const Waka__Resources *unit = chunk->unit;
    if (!procs_of(held))
        return 0;
    uint64_t units = held->procs / MAX(unit->procs, 1);
    if (unit->memory_mb)
        units = MIN(units, held->memory_mb / unit->memory_mb);
    for (size_t i = 0; i < unit->n_gres; i++)
        units = MIN(units, count_held(held, unit->gres[i]->name) / unit->gres[i]->count);
    uint32_t most = chunk->split->has_unit_per_node ? 1 : chunk->split->units_per_node_max;
    return CLAMP(units, 1, most ?: UINT32_MAX);
}

static void deal_in_turn(struct dealing *dealing, const Waka__Chunk *chunk)
{
    g_autofree uint32_t *room = g_new(uint32_t, dealing->count);
    for (size_t i = 0; i < dealing->count; i++)
        room[i] = units_held(chunk, dealing->shares[i]->resources);
    uint64_t left = chunk->split->has_unit_per_node ? dealing->count : chunk->count;
    for (uint64_t before = 0; left && left != before;) {
        before = left;
        for (size_t i = 0; i < dealing->count && left; i++) {
            if (!room[i])
                continue;
            room[i]--;
            left--;
            dealing->tasks[i] += chunk->tasks ?: chunk->unit->procs;
        }
    }
}

static bool has_task_counts(const Waka__JobSpec *spec)
{
    for (size_t i = 0; i < spec->n_chunks; i++)
        if (spec->chunks[i]->tasks)
            return true;
    return false;
}

uint32_t *run_tasks_on_nodes(const Waka__JobSpec *spec, Waka__Share *const *shares, size_t count)
{
    g_autofree uint32_t *procs = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        procs[i] = procs_of(shares[i]->resources);
    bool has_split = spec->n_chunks && spec->chunks[0]->split;
    if (!has_split && !has_task_counts(spec))
        return g_steal_pointer(&procs);

    struct dealing dealing = {shares, count, procs, g_new0(uint32_t, count)};
    if (has_split)
        deal_in_turn(&dealing, spec->chunks[0]);
    for (size_t i = 0; !has_split && i < spec->n_chunks; i++) {
        const Waka__Chunk *chunk = spec->chunks[i];
        deal_units(&dealing, chunk, deal_units(&dealing, chunk, chunk->count, true), false);
    }
    return dealing.tasks;
}
