#include "sched/rules/reservation/selector.h"

#include <string.h>

#include "sched/config/config.h"
#include "sched/text/hostlist.h"

enum {
    KIND_PROCS,
    KIND_MEMORY,
    KIND_GRES
};

static Waka__Resources no_resources = WAKA__RESOURCES__INIT;
static const Waka__Task whole_node = {.resources = &no_resources, .all_procs = true};

struct selector selector_of(const struct config *config, const Waka__Selection *selection,
                            const struct hostlist *hosts)
{
    const Waka__Task *task = selection->task ? selection->task : &whole_node;
    const Waka__Resources *resources = task->resources;
    struct selector selector = {.selection = selection, .hosts = hosts, .task = task};
    selector.on_nodes =
        task->all_procs || task->all_memory || resources->procs || resources->memory_mb;
    for (size_t i = 0; i < resources->n_gres; i++) {
        int64_t tokens = config_token_count(config, resources->gres[i]->name);
        if (tokens < 0) {
            selector.on_nodes = true;
            continue;
        }
        selector.on_global = true;
        selector.tokens.of[KIND_GRES + i] = tokens;
        selector.token_need.of[KIND_GRES + i] = resources->gres[i]->count;
    }
    return selector;
}

static bool has_one_of(const Waka__NodeProfile *profile, const char *choices)
{
    for (const char *choice = choices; *choice; choice += strspn(choice, "|")) {
        size_t length = strcspn(choice, "|");
        for (size_t i = 0; i < profile->n_features; i++)
            if (strncmp(profile->features[i], choice, length) == 0 && !profile->features[i][length])
                return true;
        choice += length;
    }
    return false;
}

bool selector_suits(const struct selector *selector, const struct node *node)
{
    const Waka__Selection *selection = selector->selection;
    for (size_t i = 0; i < selection->n_features; i++)
        if (!has_one_of(node->profile, selection->features[i]))
            return false;
    const char *partition = *node->profile->partition ? node->profile->partition : DEFAULT_NAME;
    return !*selection->partition || g_str_equal(selection->partition, "ALL") ||
           g_str_equal(selection->partition, partition);
}

bool selector_matches(const struct selector *selector, const struct node *node)
{
    return selector_suits(selector, node) &&
           (!selector->hosts || hostlist_matches(selector->hosts, node->name));
}

struct amounts selector_measure(const struct selector *selector, const Waka__Resources *resources)
{
    struct amounts amounts = {
        {resources->procs, (int64_t)MIN(resources->memory_mb, INT64_MAX / 4)}};
    const Waka__Resources *kinds = selector->task->resources;
    for (size_t i = 0; i < kinds->n_gres; i++)
        for (size_t j = 0; j < resources->n_gres; j++)
            if (g_str_equal(kinds->gres[i]->name, resources->gres[j]->name))
                amounts.of[KIND_GRES + i] += resources->gres[j]->count;
    return amounts;
}

struct amounts selector_capacity(const struct selector *selector, const struct node *node)
{
    return node ? selector_measure(selector, node->profile->capacity) : selector->tokens;
}

struct amounts selector_need(const struct selector *selector, const struct node *node)
{
    if (!node)
        return selector->token_need;
    struct amounts need = selector_measure(selector, selector->task->resources);
    for (size_t kind = KIND_GRES; kind < KINDS; kind++)
        need.of[kind] -= selector->token_need.of[kind];
    struct amounts capacity = selector_capacity(selector, node);
    if (selector->task->all_procs)
        need.of[KIND_PROCS] = capacity.of[KIND_PROCS];
    if (selector->task->all_memory)
        need.of[KIND_MEMORY] = capacity.of[KIND_MEMORY];
    return need;
}

static uint32_t times_in(struct amounts need, struct amounts room)
{
    int64_t times = INT64_MAX;
    for (size_t kind = 0; kind < KINDS; kind++)
        if (need.of[kind] > 0)
            times = MIN(times, MAX(room.of[kind], 0) / need.of[kind]);
    return times == INT64_MAX ? 0 : (uint32_t)MIN(times, INT32_MAX);
}

uint32_t selector_fit(const struct selector *selector, const struct node *node, struct amounts room)
{
    uint32_t tasks = times_in(selector_need(selector, node), room);
    return node ? tasks - tasks % MAX(selector->selection->tasks_per_node, 1) : tasks;
}

uint32_t selector_fit_empty(const struct selector *selector, const struct node *node)
{
    return selector_fit(selector, node, selector_capacity(selector, node));
}

Waka__Share *selector_share(const struct selector *selector, const struct node *node,
                            uint32_t tasks, struct arena *arena)
{
    struct amounts need = selector_need(selector, node);
    Waka__Share *share = arena_message(arena, waka__share);
    share->node = node ? (char *)node->name : GLOBAL_NODE;
    share->resources = arena_message(arena, waka__resources);
    share->resources->procs = (uint32_t)(need.of[KIND_PROCS] * tasks);
    share->resources->memory_mb = (uint64_t)need.of[KIND_MEMORY] * tasks;
    for (size_t i = 0; i < selector->task->resources->n_gres; i++)
        if (need.of[KIND_GRES + i]) {
            Waka__Gres *gres = arena_message(arena, waka__gres);
            gres->name = selector->task->resources->gres[i]->name;
            gres->count = (uint32_t)(need.of[KIND_GRES + i] * tasks);
            arena_append(arena, share->resources, gres, gres);
        }
    return share;
}

uint32_t selector_tasks_in(const struct selector *selector, const Waka__Share *share)
{
    if (!share_is_global(share) && (selector->task->all_procs || selector->task->all_memory))
        return 1;
    struct amounts need = selector_measure(selector, selector->task->resources);
    struct amounts held = selector_measure(selector, share->resources);
    for (size_t kind = 0; kind < KINDS; kind++)
        if (!held.of[kind])
            need.of[kind] = 0;
    return times_in(need, held);
}
