/* Jobs coming to and going from a site's hosts, and the indexes that follow them. */
#include "sched/place/resource_map.h"

static void regrade(struct resource_map *site, const struct sched_node *host, unsigned kind,
                    int32_t before)
{
    unsigned from = grade_of(before);
    unsigned to = grade_of(host->free.of[kind]);
    for (unsigned grade = MIN(from, to) + 1; grade <= MAX(from, to); grade++)
        nodeset_put(site->at_least[kind][grade], host->index, to > from);
}

/* `free` falls below zero where a node has shrunk under its jobs, or a victim is still on it. */
static void change_free(struct resource_map *site, const struct allocation_part *part, int32_t sign)
{
    struct sched_node *host = part->host;
    for (unsigned kind = 0; kind < site->kinds; kind++) {
        int32_t before = host->free.of[kind];
        host->free.of[kind] += sign * part->amount.of[kind];
        if (!host->node || !part->amount.of[kind])
            continue;
        regrade(site, host, kind, before);
        if (kind == KIND_PROCS)
            site->free_procs += MAX(host->free.of[kind], 0) - MAX(before, 0);
    }
}

/* For the host's newest stay. */
static void note_booking(struct resource_map *site, struct sched_node *host, struct span span)
{
    struct allocation_on_node *newest =
        &g_array_index(host->allocations, struct allocation_on_node, host->allocations->len - 1);
    int64_t taken = 0;
    for_each_allocation_on (on_node, host) {
        const struct allocation *allocation = on_node->allocation;
        if (allocation->kind <= ALLOCATION_BOOKED && allocation->span.start_s <= span.start_s &&
            span.start_s < allocation->span.end_s)
            taken += on_node->part->amount.of[KIND_PROCS];
        if (on_node->fills && allocation->span.start_s >= span.end_s)
            newest->part->refilled_s = MIN(newest->part->refilled_s, allocation->span.start_s);
    }
    nodeset_put(site->booked, host->index, true);
    newest->fills = taken >= host->capacity.of[KIND_PROCS];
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

static struct allocation *add_allocation(struct resource_map *site, struct sched_job *sched_job,
                                         enum allocation_kind kind, struct span span,
                                         const GArray *parts)
{
    struct allocation *allocation =
        g_malloc(sizeof *allocation + parts->len * sizeof(struct allocation_part));
    *allocation = (struct allocation){sched_job, kind, 0, span, ++site->serial, parts->len};
    for (unsigned i = 0; i < parts->len; i++) {
        struct allocation_part *part = &allocation->parts[i];
        *part = g_array_index(parts, struct allocation_part, i);
        part->refilled_s = NEVER_S;
        struct allocation_on_node on_node = {allocation, part};
        g_array_append_val(part->host->allocations, on_node);
        if (kind == ALLOCATION_RUNNING)
            change_free(site, part, -1);
        else
            part->host->awaited++;
        if (kind == ALLOCATION_BOOKED && part->host->node)
            note_booking(site, part->host, span);
    }
    site->bookings_version += kind == ALLOCATION_BOOKED;
    g_tree_insert(site->by_end_time, allocation, allocation);
    return allocation;
}

struct allocation *site_enter(struct resource_map *site, struct sched_job *sched_job,
                              struct span span, const GArray *parts)
{
    g_assert(site->tentative->len == 0);
    return add_allocation(site, sched_job, ALLOCATION_RUNNING, span, parts);
}

struct allocation *site_suppose(struct resource_map *site, struct sched_job *sched_job,
                                enum allocation_kind kind, struct span span, const GArray *parts)
{
    struct allocation *allocation = add_allocation(site, sched_job, kind, span, parts);
    g_ptr_array_add(site->tentative, allocation);
    return allocation;
}

void site_leave(struct resource_map *site, struct allocation *allocation)
{
    for (const struct allocation_part *part = allocation->parts;
         part < allocation->parts + allocation->part_count; part++) {
        GArray *allocations = part->host->allocations;
        unsigned index = allocations->len - 1;
        while (g_array_index(allocations, struct allocation_on_node, index).part != part)
            index--;
        g_array_remove_index(allocations, index);
        if (allocation->kind == ALLOCATION_RUNNING)
            change_free(site, part, 1);
        else
            part->host->awaited--;
        if (allocation->kind == ALLOCATION_BOOKED)
            forget_bookings(part->host);
    }
    g_tree_remove(site->by_end_time, allocation);
    g_free(allocation);
}

void site_cancel(struct resource_map *site, struct allocation *allocation)
{
    g_assert(allocation->kind > ALLOCATION_BOOKED);
    allocation->kind = ALLOCATION_CANCELLED;
    site->epoch++;
}

void site_rewind(struct resource_map *site, unsigned count)
{
    while (site->tentative->len > count)
        site_leave(site, g_ptr_array_steal_index_fast(site->tentative, site->tentative->len - 1));
    if (count == 0)
        nodeset_clear(site->booked);
    site->bookings_version++;
    site->epoch++;
}

void site_keep_free(const struct resource_map *site, struct nodeset *nodes,
                    const struct amount *unit)
{
    for (unsigned kind = 0; kind < site->kinds; kind++)
        if (unit->of[kind] > 0)
            nodeset_keep(nodes, site->at_least[kind][grade_of(unit->of[kind])]);
}

void site_drop_booked(struct resource_map *site, struct nodeset *nodes, int64_t duration_s)
{
    if (!nodesets_meet(nodes, site->booked, site->booked))
        return;
    unsigned grade = grade_of(duration_s);
    struct graded_set *full = &site->full_within[grade];
    if (full->version != site->bookings_version) {
        full->version = site->bookings_version;
        full->nodes = full->nodes ?: site_nodeset(site);
        memcpy(full->nodes, site->booked, nodeset_size_bytes(site->booked));
        nodeset_keep(full->nodes, site->at_least[KIND_PROCS][1]);
        int64_t end_s = site->moment.now_s + grade_floor(grade);
        for_each_member (index, full->nodes)
            nodeset_put(full->nodes, index, site->hosts[index].full_s < end_s);
    }
    nodeset_drop(nodes, full->nodes);
}
