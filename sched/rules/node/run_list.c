#include "sched/rules/node/run_list.h"

#include "proto/message.h"
#include "sched/config/node_programs.h"
#include "sched/lifecycle/run_end.h"
#include "sched/lifecycle/sisters.h"
#include "sched/model/node_state.h"
#include "sched/resource/gpu_types.h"
#include "sched/resource/gres.h"
#include "sched/rules/node/loss.h"

/* Orders take on no more scripts once they hold this much, so that they fit in a frame. */
enum {
    DETAILS_BYTES_MAX = 1 << 20
};

enum {
    SISTER_LAG_S = 10
};

static ProtobufCBinaryData read_blob(struct arena *arena, struct blob_reader blobs,
                                     const char *digest)
{
    GBytes *blob = blobs.read && *digest ? blobs.read(blobs.data, KEY(BLOB, 0, digest)) : NULL;
    if (!blob)
        return (ProtobufCBinaryData){0};
    return binary_of_bytes(arena_keep(arena, blob, (GDestroyNotify)g_bytes_unref));
}

/* The first node is the one to end a run at its walltime. The others began a little sooner, and
 * keep the time only in case they are cut off. */
static int64_t overrun_on(const struct config *config, const struct job *job, const char *node_name)
{
    int64_t lag_s = run_is_on(job, node_name) ? 0 : MIN(SISTER_LAG_S, config->node_lost_s / 4);
    return config_overrun_s(config, job->spec->queue) + lag_s;
}

static void add_details(struct arena *arena, const struct config *config, struct blob_reader blobs,
                        const struct job *job, const char *node_name, Waka__RunOrder *order)
{
    order->spec = (Waka__JobSpec *)job->spec;
    order->n_shares = job->status->n_shares;
    order->shares = job->status->shares;
    order->script = read_blob(arena, blobs, job->spec->script_digest);
    order->environment = read_blob(arena, blobs, job->spec->environment_digest);
    order->overrun_s = overrun_on(config, job, node_name);
    order->failed_attempts = job->status->failed_attempts;
    order->kill_delay_s = config->kill_delay_s;
    const Waka__Sisters *sisters = run_sisters(job->status);
    order->speaks_for_owner = job->status->n_shares == 1 || (sisters && sisters->from_start);
    order->kill_timeout_s = config->kill_timeout_s;
}

/* With these the job's nodes reach each other without the leader. */
static void add_addresses(struct arena *arena, const struct model *model, Waka__RunOrder *order)
{
    for (size_t i = 0; i < order->n_shares && order->n_shares > 1 && order->speaks_for_owner; i++) {
        const struct node *node = model_node(model, order->shares[i]->node);
        arena_append(arena, order, addresses, node ? node->record->address : "");
    }
}

static void add_gpu_range(struct arena *arena, Waka__RunOrder *order, uint32_t first, uint32_t end,
                          uint32_t wanted)
{
    Waka__RunOrder__GpuRange *range = arena_message(arena, waka__run_order__gpu_range);
    range->first = first;
    range->end = end;
    range->wanted = wanted;
    arena_append(arena, order, gpu_ranges, range);
}

/* The agent is told among which numbers to choose, and needs to know nothing of types. GPUs that it
 * has not found are taken to be numbered in the order of their types. */
static void add_typed_ranges(struct arena *arena, const struct node *node,
                             const Waka__Resources *held, Waka__RunOrder *order)
{
    const Waka__Resources *capacity = node->profile->capacity;
    const Waka__Hardware *found = node->record->hardware;
    size_t found_count = found ? found->n_gpus : 0;
    const Waka__Gres **kinds = arena_array(arena, const Waka__Gres *, found_count + 1);
    if (found_count)
        gpu_types_assign(capacity, found, kinds);
    uint32_t first = 0;
    for (size_t i = 0; i < capacity->n_gres; i++) {
        const Waka__Gres *type = capacity->gres[i];
        if (!gres_counts_as(type->name, GRES_GPUS) || !gres_has_type(type->name))
            continue;
        uint32_t wanted = gres_count_in(held, type->name);
        if (wanted)
            add_gpu_range(arena, order, first, found_count ? first : first + type->count, wanted);
        for (uint32_t number = 0; wanted && number < found_count; number++)
            if (kinds[number] == type)
                arena_append(arena, order->gpu_ranges[order->n_gpu_ranges - 1], numbers, number);
        first += type->count;
    }
}

static bool has_node_alone(const struct config *config, const struct job *job,
                           const char *node_name)
{
    Waka__NodeAccess access = MAX(job->spec->node_access, config_node(config, node_name)->access);
    return (access ?: config->node_access) >= WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
}

/* Its own share shows an agent only how many GPUs the run has in all. */
static void resolve_devices(struct arena *arena, const struct node *node, Waka__RunOrder *order)
{
    order->counts_cores = node->profile->counts_cores;
    size_t own = 0;
    while (own < order->n_shares && !g_str_equal(order->shares[own]->node, node->name))
        own++;
    const Waka__Resources *held = own < order->n_shares ? order->shares[own]->resources : NULL;
    uint32_t count = gres_count_in(held, GRES_GPUS);
    if (!count)
        return;
    if (gres_find(held->gres, held->n_gres, GRES_GPUS)) {
        /* Of more GPUs than are declared, the first are for jobs. */
        if (node->record->hardware && node->record->hardware->n_gpus)
            add_gpu_range(arena, order, 0, gres_count_in(node->profile->capacity, GRES_GPUS),
                          count);
        return;
    }
    add_typed_ranges(arena, node, held, order);

    Waka__Share *share = arena_message(arena, waka__share);
    share->node = order->shares[own]->node;
    share->resources = arena_message(arena, waka__resources);
    share->resources->procs = held->procs;
    share->resources->memory_mb = held->memory_mb;
    for (size_t i = 0; i < held->n_gres; i++) {
        const char *name = held->gres[i]->name;
        gres_add(arena, share->resources, gres_counts_as(name, GRES_GPUS) ? GRES_GPUS : name,
                 held->gres[i]->count);
    }
    order->shares =
        arena_keep(arena, g_memdup2(order->shares, order->n_shares * sizeof share), g_free);
    order->shares[own] = share;
}

static Waka__RunOrder *order_of(struct arena *arena, const struct config *config,
                                const struct job *job, const char *node_name)
{
    Waka__RunOrder *order = arena_message(arena, waka__run_order);
    order->job = job->id;
    order->attempt = job->status->attempt;
    order->stop = job->status->stop;
    const Waka__Sisters *sisters = run_sisters(job->status);
    if (!order->stop && sisters && sisters->script_ended) {
        order->stop = arena_message(arena, waka__stop);
        order->stop->grace_s = config->kill_delay_s;
    }
    int64_t waited_s = sisters && run_is_on(job, node_name) ? sisters->waited_s : 0;
    if (job->spec->walltime_s && (job->spec->revision || waited_s))
        order->limit_s =
            MAX(job->spec->walltime_s + overrun_on(config, job, node_name) - waited_s, 1);
    order->awaits_prologue = run_awaits_prologue_on(job->status, node_name);
    order->leased = run_is_leased(job);
    order->n_signals = job->status->n_signals;
    order->signals = job->status->signals;
    order->suspended = job->status->state == STATE(SUSPENDED);
    return order;
}

static void add_node_orders(struct arena *arena, const struct config *config,
                            const struct node *node, Waka__RunList *orders)
{
    /* A restore may bring back an order that was given up, on a node that has had jobs since. */
    if (node_is_in_stage(node, REBOOT_STAGE(REBOOTING)) && !node->tenants->len)
        orders->ends_boot = node->record->reboot->boot_id;
    if (!node->profile->programs)
        return;
    orders->programs = arena_message(arena, waka__node_programs);
    *orders->programs = node_programs_of(config_node(config, node->name));
}

Waka__RunList *run_list_of(struct arena *arena, const struct model *model, const char *name,
                           uint64_t index, struct run_list_source source)
{
    Waka__RunList *orders = arena_message(arena, waka__run_list);
    orders->incarnation = model->cluster->incarnation;
    orders->index = index;
    orders->cluster_name = model->cluster->name;
    const struct node *node = model_node(model, name);
    if (!node)
        return orders;
    orders->spool_id = node->record->spool_id;
    orders->returns = node->record->returns;
    add_node_orders(arena, model->config, node, orders);

    size_t details_bytes = 0;
    for (unsigned i = 0; i < node->tenants->len; i++) {
        const struct job *job = g_array_index(node->tenants, struct node_job, i).job;
        if (!run_is_held_by(job, name))
            continue;
        Waka__RunOrder *order = order_of(arena, model->config, job, name);
        arena_append(arena, orders, runs, order);
        if (source.was_sent(source.data, order->job, order->attempt))
            continue;
        if (details_bytes >= DETAILS_BYTES_MAX) {
            orders->partial = true;
            continue;
        }
        add_details(arena, model->config, source.blobs, job, name, order);
        add_addresses(arena, model, order);
        resolve_devices(arena, node, order);
        order->has_node_alone = has_node_alone(model->config, job, name);
        details_bytes += protobuf_c_message_get_packed_size(&order->base);
    }
    return orders;
}
