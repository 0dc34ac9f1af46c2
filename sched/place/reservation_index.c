#include "sched/place/reservation_index.h"

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/model/held_resources.h"
#include "sched/model/slurm_ways.h"

/* Looking up a zone's rules costs microseconds, and a pass asks about the same few days. */
enum {
    KNOWN_DAYS = 64,
    DAY_S = 86400,
    IN_FORCE_BYTES_MAX = 16 << 20,
    IN_FORCE_BYTES_PER_INSTANT = 128,
};

/* The first two occurrences that end after the start of a day, in UTC. */
struct known_day {
    int64_t start_s;
    struct span first, second;
};

static struct span look_up(const struct resource_map *map,
                           const struct indexed_reservation *reservation, int64_t at_s)
{
    struct span span;
    if (at_s < NEVER_S &&
        window_occurrence(reservation->record->window, at_s, map->moment.zone, &span))
        return span;
    return (struct span){NEVER_S, NEVER_S};
}

struct span indexed_occurrence(const struct resource_map *map,
                               struct indexed_reservation *reservation, int64_t at_s)
{
    if (!reservation->repeats || at_s < DAY_S || at_s >= NEVER_S)
        return look_up(map, reservation, at_s);
    struct known_day *day = &reservation->known[at_s / DAY_S % KNOWN_DAYS];
    if (day->start_s != at_s - at_s % DAY_S) {
        day->start_s = at_s - at_s % DAY_S;
        day->first = look_up(map, reservation, day->start_s);
        day->second = look_up(map, reservation, day->first.end_s);
    }
    if (at_s < day->first.end_s)
        return day->first;
    return at_s < day->second.end_s ? day->second : look_up(map, reservation, at_s);
}

const GPtrArray *reservation_index_in_force(struct reservation_index *reservations, int64_t at_s)
{
    GPtrArray *found = g_hash_table_lookup(reservations->in_force, GSIZE_TO_POINTER(at_s));
    if (found)
        return found;
    if (reservations->in_force_bytes > IN_FORCE_BYTES_MAX) {
        g_hash_table_remove_all(reservations->in_force);
        reservations->in_force_bytes = 0;
    }
    found = g_ptr_array_new();
    for (unsigned i = 0; i < reservations->all->len; i++)
        if (indexed_occurrence(reservations->map, reservations->all->pdata[i], at_s).start_s <=
            at_s)
            g_ptr_array_add(found, reservations->all->pdata[i]);
    reservations->in_force_bytes += IN_FORCE_BYTES_PER_INSTANT + found->len * sizeof(void *);
    g_hash_table_insert(reservations->in_force, GSIZE_TO_POINTER(at_s), found);
    return found;
}

static void mark_kind(struct resource_map *map, bool **marks, unsigned kind)
{
    *marks = *marks ?: arena_array(map->arena, bool, map->kinds.count);
    (*marks)[kind] = true;
}

/* To hold one type is to decide about all types, or a job that is confined to the reservation and
 * takes any type could be given another. */
static void mark_held_kinds(struct resource_map *map, struct indexed_reservation *reservation,
                            const int32_t *amount)
{
    for (unsigned kind = 0; kind < map->kinds.count; kind++) {
        unsigned base = map->kinds.items[kind].parent;
        unsigned last = kind == base ? base : base + map->kinds.items[base].type_count;
        for (unsigned each = base; amount[kind] > 0 && each <= last; each++)
            mark_kind(map, &reservation->held_kinds, each);
    }
}

static void add_reserved_part(struct resource_map *map, struct indexed_reservation *reservation,
                              struct allocation_part *part)
{
    struct sched_node *host = part->host;
    if (host->node)
        mark_held_kinds(map, reservation, part->amount);
    struct reserved_part reserved = {reservation, part->amount};
    amount_lower(part->amount, host->capacity, map->kinds.count);
    host->reserved_parts = host->reserved_parts ?: arena_items(map->arena, typeof(reserved));
    g_array_append_val(host->reserved_parts, reserved);
    if (!host->node)
        return;
    nodeset_put(reservation->nodes, host->index, true);
    nodeset_put(reservation->whole, host->index,
                reserved.amount[KIND_PROCS] == host->capacity[KIND_PROCS]);
}

static void add_reservation(struct reservation_index *reservations, const Waka__Reservation *record)
{
    struct resource_map *map = reservations->map;
    struct indexed_reservation *reservation =
        arena_array(map->arena, struct indexed_reservation, 1);
    *reservation = (struct indexed_reservation){
        .record = arena_hold(map->arena, message_ref(record)),
        .among = reservations,
        .index = reservations->all->len,
        .repeats = record->window && record->window->period != PERIOD(ONCE),
        .owner_preempts = record->flags & RESERVATION_FLAG(OWNERPREEMPT),
        .nodes = map_nodeset(map),
        .whole = map_nodeset(map),
    };
    if (reservation->repeats)
        reservation->known = arena_array(map->arena, struct known_day, KNOWN_DAYS);
    struct span first = indexed_occurrence(map, reservation, map->moment.now_s);
    reservation->permanent = first.start_s <= map->moment.now_s && first.end_s >= NEVER_S;
    if (!reservation->permanent && first.end_s >= NEVER_S)
        reservations->settle_s = MIN(reservations->settle_s, first.start_s);
    g_ptr_array_add(reservations->all, reservation);

    g_autoptr(Arena) arena = arena_new();
    struct shares shares = reservation_shares(map->model, record, arena);
    struct placement placement = placement_of_shares(map, shares.items, shares.count);
    arena_keep(map->arena, placement.bytes, g_free);
    for_each_part (part, &placement)
        add_reserved_part(map, reservation, part);
    /* A reservation of nodes that has none just now still confines its jobs. */
    if (placement.count == 0)
        mark_kind(map, &reservation->held_kinds, KIND_PROCS);
    for (size_t i = 0; record->acl && i < record->acl->n_entries; i++)
        if (record->acl->entries[i]->type >= ACL_TYPE(DURATION))
            g_array_append_val(reservations->bounds, record->acl->entries[i]->number);
}

struct reservation_index *reservation_index_new(struct resource_map *map)
{
    struct reservation_index *reservations = arena_array(map->arena, struct reservation_index, 1);
    *reservations = (struct reservation_index){map,
                                               arena_list(map->arena),
                                               NEVER_S,
                                               .by_applicant = memo_new(map->arena),
                                               .by_admissions = memo_new(map->arena),
                                               .bounds = arena_items(map->arena, int64_t)};
    reservations->in_force =
        arena_table_full(map->arena, NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for_each_reservation (record, map->model)
        add_reservation(reservations, record);
    g_array_sort(reservations->bounds, compare_int64);
    return reservations;
}

/* Access */

static void note_admission(struct reservation_access *access,
                           struct indexed_reservation *reservation, struct nodeset *binding)
{
    const struct acl_admission *admission = access_admission(access, reservation);
    bool admitted = admission->overlap_max_s > 0;
    if (admitted)
        g_ptr_array_add(access->admitting, reservation);
    struct resource_map *map = reservation->among->map;
    for (unsigned kind = 0; admission->bound && reservation->held_kinds && kind < map->kinds.count;
         kind++)
        if (reservation->held_kinds[kind])
            mark_kind(map, &access->confined_kinds, kind);
    if (admitted && admission->bound)
        nodeset_join(binding, reservation->nodes);
    access->owns |= admitted && admission->owner;
    if (!reservation->permanent &&
        (admission->overlap_max_s < NEVER_S || admission->bound || admission->owner))
        g_ptr_array_add(access->changing, reservation);
    if (reservation->permanent && !admitted)
        nodeset_drop(access->open, reservation->whole);
}

static struct reservation_access *new_access(struct reservation_index *reservations,
                                             const struct acl_admission *admissions, bool confined)
{
    struct resource_map *map = reservations->map;
    struct reservation_access *access = arena_array(map->arena, struct reservation_access, 1);
    *access = (struct reservation_access){
        .admissions = arena_keep(
            map->arena, g_memdup2(admissions, reservations->all->len * sizeof *admissions), g_free),
        .open = arena_keep(map->arena, nodeset_copy(map->all), g_free),
        .changing = arena_list(map->arena),
        .admitting = arena_list(map->arena),
    };
    if (confined)
        mark_kind(map, &access->confined_kinds, KIND_PROCS);
    g_autofree struct nodeset *binding = nodeset_new(map->node_count);
    for (unsigned i = 0; i < reservations->all->len; i++)
        note_admission(access, g_ptr_array_index(reservations->all, i), binding);
    if (access->confined_kinds && access->confined_kinds[KIND_PROCS])
        nodeset_keep(access->open, binding);
    return access;
}

static struct acl_admission admit(const struct indexed_reservation *reservation,
                                  const struct applicant *applicant, int64_t walltime_s,
                                  bool reserved_only)
{
    struct acl_admission admission = reservation_admits(reservation->record, applicant);
    if (walltime_s <= admission.overlap_max_s)
        admission.overlap_max_s = NEVER_S;
    else if (reservation->permanent)
        admission.overlap_max_s = 0;
    admission.bound |= reserved_only && !*applicant->reservation && admission.overlap_max_s > 0;
    admission.owner &= reservation->owner_preempts && admission.overlap_max_s > 0;
    return admission;
}

static struct reservation_access *find_access(struct reservation_index *reservations,
                                              const struct applicant *applicant, int64_t walltime_s,
                                              bool reserved_only)
{
    g_autofree struct acl_admission *admissions =
        g_new(struct acl_admission, reservations->all->len + 1);
    bool bound = false;
    for (unsigned i = 0; i < reservations->all->len; i++) {
        struct acl_admission *admission = &admissions[i];
        *admission = admit(reservations->all->pdata[i], applicant, walltime_s, reserved_only);
        bound |= admission->bound;
        if (admission->overlap_max_s == 0 && !admission->bound)
            continue;
        memo_add(reservations->by_admissions, (uint64_t)i << 32 | admission->affinity << 2 |
                                                  admission->bound << 1 | admission->owner);
        memo_add(reservations->by_admissions, admission->overlap_max_s);
    }
    bool confined = reserved_only || (*applicant->reservation && !bound);
    memo_add(reservations->by_admissions, confined);
    void **slot = memo_slot(reservations->by_admissions);
    return *slot = *slot ?: new_access(reservations, admissions, confined);
}

/* How many of the ACLs' bounds on a number it is above, and whether it is on one: all that they can
 * tell about it. */
static unsigned rank_among(const GArray *bounds, int64_t number)
{
    unsigned low = 0;
    for (unsigned high = bounds->len; low < high;) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(bounds, int64_t, middle) < number)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * low + (low < bounds->len && g_array_index(bounds, int64_t, low) == number);
}

struct reservation_access *reservation_index_access(struct reservation_index *reservations,
                                                    const struct job_demand *demand)
{
    unsigned flags = demand->policy->flags;
    struct applicant applicant = applicant_of(demand->spec, demand->policy->account);
    applicant.unyielding = reservations->map->config->preempt_policy == PREEMPT_REQUEUE &&
                           job_withstands_requeue(demand->spec);
    applicant.preemptee = flags & FLAG_PREEMPTEE && !applicant.unyielding;

    struct memo *memo = reservations->by_applicant;
    memo_add_pointer(memo, demand->policy);
    memo_add_text(memo, applicant.reservation);
    memo_add(memo, rank_among(reservations->bounds, applicant.procs));
    memo_add(memo, rank_among(reservations->bounds, applicant.tasks));
    memo_add(memo, rank_among(reservations->bounds, demand->walltime_s));
    memo_add(memo, applicant.unyielding);
    void **slot = memo_slot(memo);
    return *slot = *slot
                       ?: find_access(reservations, &applicant, demand->walltime_s,
                                      flags & FLAG_USE_RESERVED);
}

/* Questions */

bool indexed_is_owned_by(const struct resource_map *map, struct indexed_reservation *reservation,
                         const struct reservation_access *access)
{
    int64_t now_s = map->moment.now_s;
    return access_admission(access, reservation)->owner &&
           indexed_occurrence(map, reservation, now_s).start_s <= now_s;
}

int64_t indexed_next_opening_s(const struct resource_map *map,
                               struct indexed_reservation *reservation,
                               const struct reservation_access *access, int64_t after_s)
{
    const struct acl_admission *admission = access_admission(access, reservation);
    struct span occurrence = indexed_occurrence(map, reservation, after_s);
    if ((admission->bound || admission->owner) && occurrence.start_s > after_s)
        return occurrence.start_s;
    if (occurrence.end_s < NEVER_S && occurrence.end_s - admission->overlap_max_s > after_s)
        return occurrence.end_s - admission->overlap_max_s;
    return MIN(occurrence.end_s, NEVER_S);
}

void access_drop_closed(struct resource_map *map, struct reservation_access *access,
                        struct nodeset *nodes, int64_t duration_s)
{
    if (access->changing->len == 0)
        return;
    if (!access->closed_within)
        access->closed_within = arena_array(map->arena, struct graded_set, GRADES);
    unsigned grade = grade_of(duration_s);
    struct graded_set *closed = &access->closed_within[grade];
    struct span span = {map->moment.now_s, map->moment.now_s + grade_floor(grade)};
    if (!closed->nodes || closed->version != (uint64_t)span.start_s) {
        closed->version = span.start_s;
        closed->nodes = closed->nodes ?: map_nodeset(map);
        nodeset_clear(closed->nodes);
        for_each_pointer (struct indexed_reservation, reservation, access->changing)
            if (!indexed_admits(reservation, access,
                                indexed_occurrence(map, reservation, span.start_s), span))
                nodeset_join(closed->nodes, reservation->whole);
    }
    nodeset_drop(nodes, closed->nodes);
}

int64_t access_slack_s(const struct resource_map *map, const struct reservation_access *access,
                       struct span span)
{
    int64_t slack_s = NEVER_S;
    for_each_pointer (struct indexed_reservation, reservation, access->changing) {
        const struct acl_admission *admission = access_admission(access, reservation);
        struct span last = indexed_occurrence(map, reservation, span.end_s - 1);
        int64_t allowed_s = admission->overlap_max_s - span_overlap_s(last, span);
        if (last.start_s >= span.end_s)
            slack_s = MIN(slack_s, last.start_s - span.end_s + admission->overlap_max_s);
        else if (allowed_s >= 0 && span.start_s < last.start_s)
            slack_s = MIN(slack_s, allowed_s);
        if (admission->bound)
            slack_s = MIN(slack_s, last.end_s - span.end_s);
    }
    return slack_s;
}
