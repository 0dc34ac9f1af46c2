/* Jobs coming to and going from a site's hosts, and the indexes that follow them. */
#include "sched/pass/site.h"

static void regrade(struct site *site, const struct host *host, unsigned kind, int32_t before)
{
    unsigned from = grade_of(before);
    unsigned to = grade_of(host->free.of[kind]);
    for (unsigned grade = MIN(from, to) + 1; grade <= MAX(from, to); grade++)
        nodeset_put(site->at_least[kind][grade], host->index, to > from);
}

/* `free` falls below zero where a node has shrunk under its jobs, or a victim is still on it. */
static void change_free(struct site *site, const struct part *part, int32_t sign)
{
    struct host *host = part->host;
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
static void note_booking(struct site *site, struct host *host, struct span span)
{
    struct stay *newest = &g_array_index(host->stays, struct stay, host->stays->len - 1);
    int64_t taken = 0;
    for_each_stay (stay, host) {
        const struct visit *visit = stay->visit;
        if (visit->kind <= VISIT_BOOKED && visit->span.start_s <= span.start_s &&
            span.start_s < visit->span.end_s)
            taken += stay->part->amount.of[KIND_PROCS];
        if (stay->fills && visit->span.start_s >= span.end_s)
            newest->part->refilled_s = MIN(newest->part->refilled_s, visit->span.start_s);
    }
    nodeset_put(site->booked, host->index, true);
    newest->fills = taken >= host->capacity.of[KIND_PROCS];
    if (!newest->fills)
        return;
    host->full_s = MIN(host->full_s, span.start_s);
    for_each_stay (stay, host)
        if (stay->visit->span.end_s <= span.start_s)
            stay->part->refilled_s = MIN(stay->part->refilled_s, span.start_s);
}

static void forget_bookings(struct host *host)
{
    if (host->full_s == NEVER_S)
        return;
    host->full_s = NEVER_S;
    for_each_stay (stay, host)
        stay->part->refilled_s = NEVER_S;
}

static struct visit *add_visit(struct site *site, struct ticket *ticket, enum visit_kind kind,
                               struct span span, const GArray *parts)
{
    struct visit *visit = g_malloc(sizeof *visit + parts->len * sizeof(struct part));
    *visit = (struct visit){ticket, kind, 0, span, ++site->serial, parts->len};
    for (unsigned i = 0; i < parts->len; i++) {
        struct part *part = &visit->parts[i];
        *part = g_array_index(parts, struct part, i);
        part->refilled_s = NEVER_S;
        struct stay stay = {visit, part};
        g_array_append_val(part->host->stays, stay);
        if (kind == VISIT_RUNNING)
            change_free(site, part, -1);
        else
            part->host->awaited++;
        if (kind == VISIT_BOOKED && part->host->node)
            note_booking(site, part->host, span);
    }
    site->bookings_version += kind == VISIT_BOOKED;
    g_tree_insert(site->departures, visit, visit);
    return visit;
}

struct visit *site_enter(struct site *site, struct ticket *ticket, struct span span,
                         const GArray *parts)
{
    g_assert(site->tentative->len == 0);
    return add_visit(site, ticket, VISIT_RUNNING, span, parts);
}

struct visit *site_suppose(struct site *site, struct ticket *ticket, enum visit_kind kind,
                           struct span span, const GArray *parts)
{
    struct visit *visit = add_visit(site, ticket, kind, span, parts);
    g_ptr_array_add(site->tentative, visit);
    return visit;
}

void site_leave(struct site *site, struct visit *visit)
{
    for (const struct part *part = visit->parts; part < visit->parts + visit->part_count; part++) {
        GArray *stays = part->host->stays;
        unsigned index = stays->len - 1;
        while (g_array_index(stays, struct stay, index).part != part)
            index--;
        g_array_remove_index(stays, index);
        if (visit->kind == VISIT_RUNNING)
            change_free(site, part, 1);
        else
            part->host->awaited--;
        if (visit->kind == VISIT_BOOKED)
            forget_bookings(part->host);
    }
    g_tree_remove(site->departures, visit);
    g_free(visit);
}

void site_cancel(struct site *site, struct visit *visit)
{
    g_assert(visit->kind > VISIT_BOOKED);
    visit->kind = VISIT_CANCELLED;
    site->epoch++;
}

void site_rewind(struct site *site, unsigned count)
{
    while (site->tentative->len > count)
        site_leave(site, g_ptr_array_steal_index_fast(site->tentative, site->tentative->len - 1));
    if (count == 0)
        nodeset_clear(site->booked);
    site->bookings_version++;
    site->epoch++;
}

void site_keep_free(const struct site *site, struct nodeset *nodes, const struct amount *unit)
{
    for (unsigned kind = 0; kind < site->kinds; kind++)
        if (unit->of[kind] > 0)
            nodeset_keep(nodes, site->at_least[kind][grade_of(unit->of[kind])]);
}

void site_drop_booked(struct site *site, struct nodeset *nodes, int64_t duration_s)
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
