/* What the scheduler takes a node to have. NODECFG counts first, then the agent's settings, and
 * then the hardware that the agent found. */
#include <inttypes.h>

#include "proto/arena.h"
#include "proto/message.h"
#include "sched/config/config.h"
#include "sched/config/node_programs.h"
#include "sched/resource/gpu_types.h"
#include "sched/resource/gres.h"

static const Waka__Resources nothing = WAKA__RESOURCES__INIT;

static uint32_t procs_of(const struct node_settings *settings, const Waka__Node *node)
{
    bool counts_cores =
        settings->proc_unit ? settings->proc_unit == PROC_UNIT_CORE : !node->counted_threads;
    if (settings->procs)
        return settings->procs;
    if (counts_cores && node->hardware && node->detected && node->detected->procs)
        return node->hardware->cores;
    return (node->resources ?: &nothing)->procs;
}

static bool lists_gpus(const Waka__Resources *resources)
{
    return gres_lists_base(resources->gres, resources->n_gres, GRES_GPUS);
}

static void add_found_gpus(struct arena *arena, const Waka__Hardware *found,
                           Waka__Resources *capacity)
{
    for (size_t i = 0; i < found->n_gpus; i++)
        gres_add(arena, capacity, arena_printf(arena, GRES_GPUS ":%s", found->gpus[i]->type), 1);
}

static Waka__Resources *capacity_of(struct arena *arena, const struct node_settings *settings,
                                    const Waka__Node *node)
{
    const Waka__Resources *reported = node->resources ?: &nothing;
    Waka__Resources *capacity = arena_message(arena, waka__resources);
    capacity->procs = MIN(procs_of(settings, node), settings->max_procs ?: UINT32_MAX);
    capacity->memory_mb = (uint64_t)settings->memory_mb ?: reported->memory_mb;
    for (size_t i = 0; i < reported->n_gres; i++)
        if (!gres_lists_base(settings->gres.items, settings->gres.n_items, reported->gres[i]->name))
            arena_append(arena, capacity, gres, reported->gres[i]);
    for (size_t i = 0; i < settings->gres.n_items; i++)
        arena_append(arena, capacity, gres, settings->gres.items[i]);
    if (node->hardware && !lists_gpus(capacity))
        add_found_gpus(arena, node->hardware, capacity);
    return capacity;
}

/* As in `gpus:h100:3`, with the reason why there may be more. */
static const char *found_text(struct arena *arena, const Waka__Hardware *found)
{
    Waka__Resources by_type = WAKA__RESOURCES__INIT;
    add_found_gpus(arena, found, &by_type);
    const char *text = by_type.n_gres ? "" : "no GPU";
    for (size_t i = 0; i < by_type.n_gres; i++)
        text = arena_printf(arena, "%s%s%s:%u", text, i ? "," : "", by_type.gres[i]->name,
                            by_type.gres[i]->count);
    return *found->gpu_error ? arena_printf(arena, "%s (%s)", text, found->gpu_error) : text;
}

static char *shortfall_of_found(struct arena *arena, const char *source,
                                const Waka__Resources *capacity, const Waka__Hardware *found)
{
    const Waka__Gres *unmet = gpu_types_assign(
        capacity, found, arena_array(arena, const Waka__Gres *, found->n_gpus + 1));
    uint64_t promised = gres_count_in(capacity, GRES_GPUS);
    if (!unmet && promised <= found->n_gpus)
        return "";
    return arena_printf(arena, "%s gives it %s:%" PRIu64 ", and its agent found %s", source,
                        unmet ? unmet->name : GRES_GPUS, unmet ? unmet->count : promised,
                        found_text(arena, found));
}

/* NODECFG may oversubscribe processors and memory, and may declare GPUs where the agent has not
 * looked for any. But a GPU beyond those that the agent counts is no device. */
static char *shortfall_of(struct arena *arena, const struct node_settings *settings,
                          const Waka__Node *node, const Waka__Resources *capacity)
{
    const Waka__Resources *reported = node->resources ?: &nothing;
    const Waka__Hardware *found = node->hardware;
    if (found && *found->missing_file)
        return arena_printf(arena, "its device file %s does not exist", found->missing_file);
    bool is_configured = gres_lists_base(settings->gres.items, settings->gres.n_items, GRES_GPUS);
    if (found && found->gpus_are_known)
        return shortfall_of_found(arena, is_configured ? "NODECFG" : "agent.conf", capacity, found);
    uint64_t promised = gres_count_in(capacity, GRES_GPUS);
    uint64_t counted = gres_count_in(reported, GRES_GPUS);
    if (counted >= promised || !lists_gpus(reported))
        return "";
    return arena_printf(arena, "NODECFG gives it %" PRIu64 " GPUs, and its agent reports %" PRIu64,
                        promised, counted);
}

/* An agent of 0.1.0, which has no boot id, would run jobs without the hooks. */
static char *unmet_setting_of(const struct config *config, const struct node_settings *settings,
                              const Waka__Node *node)
{
    if (!*node->boot_id && (settings->prologue || settings->epilogue || settings->health_check))
        return "its agent is too old to run the hooks in NODECFG";
    return node->power && !config->power.up_program
               ? "it was powered down, and there is no NODERESUMEPROGRAM"
               : "";
}

const Waka__NodeProfile *config_profile_node(const struct config *config, const Waka__Node *node)
{
    const struct node_settings *settings = config_node(config, node->name);
    g_autoptr(Arena) arena = arena_new();
    Waka__NodeProfile profile = WAKA__NODE_PROFILE__INIT;
    profile.capacity = capacity_of(arena, settings, node);
    /* A count that was set by hand is of cores if the node has so many. */
    profile.counts_cores = node->hardware && settings->proc_unit != PROC_UNIT_THREAD &&
                           procs_of(settings, node) <= node->hardware->cores;
    profile.features = settings->features ? (char **)settings->features : node->features;
    profile.n_features = settings->features ? g_strv_length(profile.features) : node->n_features;
    profile.shortfall = shortfall_of(arena, settings, node, profile.capacity);
    if (!*profile.shortfall)
        profile.shortfall = unmet_setting_of(config, settings, node);
    profile.programs = *node->boot_id ? node_programs_of(settings).id : 0;
    profile.partition = (char *)settings->partition;
    return message_copy(&profile);
}
