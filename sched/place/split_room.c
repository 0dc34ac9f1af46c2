#include "sched/place/split_room.h"

#include "sched/policy/host_limits.h"

static int32_t whole_procs(const struct sched_job *job, const int32_t *capacity)
{
    return MIN(capacity[KIND_PROCS], job->shape->procs_per_node_max);
}

static struct split_room room_in(const struct resource_map *map, const struct sched_job *job,
                                 const int32_t *capacity, const int32_t *room)
{
    const struct shape_split *split = job->shape->split;
    const Waka__Split *asked = split->asked;
    unsigned kinds = map->kinds.count;
    if (!amount_units(room, split->least, 1, kinds) ||
        (asked->all_procs && room[KIND_PROCS] < whole_procs(job, capacity)) ||
        (asked->all_memory && room[KIND_MEMORY_MB] < capacity[KIND_MEMORY_MB]))
        return (struct split_room){0};
    int32_t others = (int32_t)asked->nodes_min - 1;
    int32_t most = asked->has_unit_per_node ? 1 : job->size - others;
    most = (int32_t)MIN((uint32_t)most, asked->units_per_node_max ?: UINT32_MAX);
    return (struct split_room){
        amount_units(room, job->shape->chunks->unit, most, kinds),
        asked->gpus ? amount_units(room, split->per_gpu, (int32_t)asked->gpus - others, kinds) : 0};
}

/* As if the job had no other node. */
static int32_t within_host_limits(const struct fit_query *query, const struct sched_node *host,
                                  const Waka__Resources *need, int32_t count)
{
    if (!need || !count)
        return count;
    host_limits_begin(&query->job->demand, query->span.start_s);
    return (int32_t)host_limits_take(&query->job->demand, host->node, need, count, NULL);
}

/* With fewer than this, the most nodes that the job may have could not hold the rest. */
static int64_t least_useful_units(const struct resource_map *map, const struct sched_job *job)
{
    const struct shape_split *split = job->shape->split;
    if (split->asked->has_unit_per_node || !split_fewest_nodes(map, job))
        return 1;
    return MAX(job->size - (int64_t)(split->most_nodes - 1) * split->most_units, 1);
}

struct split_room split_room_on(const struct fit_query *query, const struct sched_node *host)
{
    const struct sched_job *job = query->job;
    const Waka__Split *asked = job->shape->split->asked;
    struct split_room room = room_in(query->map, job, host->capacity, availability_on(query, host));
    if (room.units && sched_job_takes_one_unit(query->map, job, host))
        room.units = 1;
    if (room.units && job->demand.has_host_limits) {
        room.units =
            within_host_limits(query, host, asked->per_node, 1)
                ? within_host_limits(query, host, job->shape->chunks->asked->unit, room.units)
                : 0;
        room.gpus = within_host_limits(query, host, asked->per_gpu, room.gpus);
    }
    bool is_of_use =
        room.units >= least_useful_units(query->map, job) && (room.gpus || !asked->gpus);
    return is_of_use ? room : (struct split_room){0};
}

void split_amount(const struct fit_query *query, const struct sched_node *host, const int32_t *room,
                  struct split_room taken, int32_t *amount)
{
    const struct shape *shape = query->job->shape;
    const struct shape_split *split = shape->split;
    for (unsigned kind = 0; kind < query->map->kinds.count; kind++)
        amount[kind] = MAX(MAX(shape->chunks->unit[kind] * taken.units, split->per_node[kind]),
                           split->per_gpu[kind] * taken.gpus);
    if (split->asked->all_procs) {
        amount[KIND_PROCS] = whole_procs(query->job, host->capacity);
        int32_t with_them_mb = amount_quantity(split->memory_per_proc_mb * amount[KIND_PROCS]);
        amount[KIND_MEMORY_MB] = CLAMP(with_them_mb, amount[KIND_MEMORY_MB], room[KIND_MEMORY_MB]);
    }
    if (split->asked->all_memory)
        amount[KIND_MEMORY_MB] = host->capacity[KIND_MEMORY_MB];
}

/* The empty cluster */

/* So many nodes, each of which holds so much. */
struct supply {
    int32_t each;
    int64_t nodes;
};

static int compare_supplies(const void *left, const void *right)
{
    return ((const struct supply *)right)->each - ((const struct supply *)left)->each;
}

/* How many of the largest are needed; more than any job may have if all are too few. */
static int64_t nodes_to_hold(GArray *supplies, int64_t wanted)
{
    g_array_sort(supplies, compare_supplies);
    int64_t nodes = 0;
    for (unsigned i = 0; i < supplies->len && wanted > 0; i++) {
        const struct supply *supply = &g_array_index(supplies, struct supply, i);
        int64_t taken = MIN(supply->nodes, (wanted + supply->each - 1) / supply->each);
        nodes += taken;
        wanted -= taken * supply->each;
    }
    return wanted > 0 ? INT32_MAX : nodes;
}

static void study_nodes_in_service(const struct resource_map *map, const struct sched_job *job)
{
    struct shape_split *split = job->shape->split;
    g_autofree struct nodeset *usable = nodeset_copy(job->shape->candidates->nodes);
    nodeset_keep(usable, map->up);
    g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(struct supply));
    g_autoptr(GArray) gpus = g_array_new(FALSE, FALSE, sizeof(struct supply));
    split->most_units = 0;
    for (unsigned i = 0; i < map->node_types->len; i++) {
        const struct node_group *type = &g_array_index(map->node_types, struct node_group, i);
        struct split_room room = room_in(map, job, type->capacity, type->capacity);
        int64_t nodes = room.units ? nodesets_count(usable, type->nodes, map->up) : 0;
        if (!nodes)
            continue;
        split->most_units = MAX(split->most_units, room.units);
        g_array_append_val(units, ((struct supply){room.units, nodes}));
        g_array_append_val(gpus, ((struct supply){MAX(room.gpus, 1), nodes}));
    }
    int64_t for_units = nodes_to_hold(units, job->size);
    int64_t for_gpus = nodes_to_hold(gpus, split->asked->gpus);
    int64_t fewest = MAX(MAX(for_units, for_gpus), split->asked->nodes_min);
    split->fewest_nodes =
        fewest <= split->most_nodes && split_may_be_within(split, usable) ? (int32_t)fewest : 0;
    split->up_version = map->up_version;
}

int32_t split_fewest_nodes(const struct resource_map *map, const struct sched_job *job)
{
    if (job->shape->split->up_version != map->up_version)
        study_nodes_in_service(map, job);
    return job->shape->split->fewest_nodes;
}

bool split_may_be_within(const struct shape_split *split, const struct nodeset *nodes)
{
    return nodeset_count(nodes) >= split->asked->nodes_min &&
           (!split->included ||
            nodesets_count(split->included, nodes, nodes) == nodeset_count(split->included));
}
