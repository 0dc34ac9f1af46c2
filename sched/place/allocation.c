/* Besides the allocations themselves, this keeps two indexes that let placement skip most nodes:
 * for each kind and grade, the nodes with that much free; and for each node, when bookings first
 * fill it. */
#include "sched/place/allocation.h"

/* `free` falls below zero where a node has shrunk under its jobs, or a victim is still on it. */
static void change_free(struct resource_map *map, const struct allocation_part *part, int32_t sign)
{
    struct sched_node *host = part->host;
    for (unsigned kind = 0; kind < map->kinds.count; kind++) {
        int32_t before = host->free[kind];
        host->free[kind] += sign * part->amount[kind];
        if (!host->node || !part->amount[kind])
            continue;
        g_assert(host->free[kind] <= host->capacity[kind]);
        unsigned from = grade_of(before);
        unsigned to = grade_of(host->free[kind]);
        for (unsigned grade = MIN(from, to) + 1; grade <= MAX(from, to); grade++)
            nodeset_put(map->at_least[kind * GRADES + grade], host->index, to > from);
        if (kind == KIND_PROCS)
            map->free_procs += MAX(host->free[kind], 0) - MAX(before, 0);
    }
}

/* For the host's newest allocation. */
static void note_booking(struct resource_map *map, struct sched_node *host, struct span span)
{
    struct allocation_on_node *newest =
        &g_array_index(host->allocations, struct allocation_on_node, host->allocations->len - 1);
    int64_t taken = 0;
    for_each_allocation_on (on_node, host) {
        const struct allocation *allocation = on_node->allocation;
        if (allocation->kind <= ALLOCATION_BOOKED && allocation->span.start_s <= span.start_s &&
            span.start_s < allocation->span.end_s)
            taken += on_node->part->amount[KIND_PROCS];
        if (on_node->fills && allocation->span.start_s >= span.end_s)
            newest->part->refilled_s = MIN(newest->part->refilled_s, allocation->span.start_s);
    }
    nodeset_put(map->booked, host->index, true);
    newest->fills = taken >= host->capacity[KIND_PROCS];
    if (!newest->fills)
        return;
    host->full_s = MIN(host->full_s, span.start_s);
    for_each_allocation_on (on_node, host)
        if (on_node->allocation->span.end_s <= span.start_s)
            on_node->part->refilled_s = MIN(on_node->part->refilled_s, span.start_s);
}

static void forget_bookings(struct sched_node *host)
{
    if (host->full_s == NEVER_S)
        return;
    host->full_s = NEVER_S;
    for_each_allocation_on (on_node, host)
        on_node->part->refilled_s = NEVER_S;
}

static struct allocation *add_allocation(struct resource_map *map, struct sched_job *job,
                                         enum allocation_kind kind, struct span span,
                                         const struct placement *placement)
{
    size_t size_bytes = (size_t)placement->count * placement->part_bytes;
    struct allocation *allocation = g_malloc(sizeof *allocation + size_bytes);
    *allocation = (struct allocation){job, kind, 0, span, ++map->serial, *placement};
    allocation->placement.bytes =
        size_bytes ? memcpy(allocation + 1, placement->bytes, size_bytes) : NULL;
    for_each_part (part, &allocation->placement) {
        part->refilled_s = NEVER_S;
        struct allocation_on_node on_node = {allocation, part};
        g_array_append_val(part->host->allocations, on_node);
        if (kind == ALLOCATION_RUNNING)
            change_free(map, part, -1);
        else
            part->host->planned++;
        if (kind == ALLOCATION_BOOKED && part->host->node)
            note_booking(map, part->host, span);
    }
    map->bookings_version += kind == ALLOCATION_BOOKED;
    g_tree_insert(map->by_end_time, allocation, allocation);
    return allocation;
}

struct allocation *allocation_add(struct resource_map *map, struct sched_job *job, struct span span,
                                  const struct placement *placement)
{
    g_assert(map->tentative->len == 0);
    return add_allocation(map, job, ALLOCATION_RUNNING, span, placement);
}

struct allocation *allocation_add_tentative(struct resource_map *map, struct sched_job *job,
                                            enum allocation_kind kind, struct span span,
                                            const struct placement *placement)
{
    struct allocation *allocation = add_allocation(map, job, kind, span, placement);
    g_ptr_array_add(map->tentative, allocation);
    return allocation;
}

void allocation_remove(struct resource_map *map, struct allocation *allocation)
{
    for_each_part (part, &allocation->placement) {
        GArray *allocations = part->host->allocations;
        unsigned index = allocations->len - 1;
        while (g_array_index(allocations, struct allocation_on_node, index).part != part)
            index--;
        g_array_remove_index(allocations, index);
        if (allocation->kind == ALLOCATION_RUNNING)
            change_free(map, part, 1);
        else
            part->host->planned--;
        if (allocation->kind == ALLOCATION_BOOKED)
            forget_bookings(part->host);
    }
    g_tree_remove(map->by_end_time, allocation); /* That frees it. */
}

void allocation_cancel(struct resource_map *map, struct allocation *allocation)
{
    g_assert(allocation->kind > ALLOCATION_BOOKED);
    allocation->kind = ALLOCATION_CANCELLED;
    map->epoch++;
}

void allocations_rewind(struct resource_map *map, unsigned count)
{
    while (map->tentative->len > count)
        allocation_remove(map,
                          g_ptr_array_steal_index_fast(map->tentative, map->tentative->len - 1));
    if (count == 0)
        nodeset_clear(map->booked);
    map->bookings_version++;
    map->epoch++;
}

void allocations_keep_free(const struct resource_map *map, struct nodeset *nodes,
                           const int32_t *unit, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        if (unit[kind] > 0)
            nodeset_keep(nodes, map->at_least[kind * GRADES + grade_of(unit[kind])]);
}

void allocations_drop_booked(struct resource_map *map, struct nodeset *nodes, int64_t duration_s)
{
    if (!nodesets_meet(nodes, map->booked, map->booked))
        return;
    unsigned grade = grade_of(duration_s);
    struct graded_set *full = &map->full_within[grade];
    if (full->version != map->bookings_version) {
        full->version = map->bookings_version;
        full->nodes = full->nodes ?: map_nodeset(map);
        memcpy(full->nodes, map->booked, nodeset_size_bytes(map->booked));
        nodeset_keep(full->nodes, map->at_least[KIND_PROCS * GRADES + 1]);
        int64_t end_s = map->moment.now_s + grade_floor(grade);
        for_each_member (index, full->nodes)
            nodeset_put(full->nodes, index, map->hosts[index].full_s < end_s);
    }
    nodeset_drop(nodes, full->nodes);
}
