#include "sched/model/selector.h"

#include "sched/config/config.h"
#include "sched/text/hostlist.h"

static Waka__Resources no_resources = WAKA__RESOURCES__INIT;
static const Waka__Task whole_node = {.resources = &no_resources, .all_procs = true};

static struct resource_kinds kinds_of(const struct selector *selector)
{
    return (struct resource_kinds){(struct resource_kind *)selector->kinds, selector->kind_count};
}

struct selector selector_of(const struct config *config, const Waka__Selection *selection,
                            const struct hostlist *hosts)
{
    const Waka__Task *task = selection->task ? selection->task : &whole_node;
    const Waka__Resources *resources = task->resources;
    struct selector selector = {.selection = selection, .hosts = hosts, .task = task};
    selector.on_nodes =
        task->all_procs || task->all_memory || resources->procs || resources->memory_mb;
    g_assert(resources->n_gres <= TASK_GRES_MAX);
    struct resource_kinds kinds = kinds_begin(selector.kinds);
    for (size_t i = 0; i < resources->n_gres; i++) {
        bool is_token = config_token_count(config, resources->gres[i]->name) >= 0;
        kinds_add(&kinds, resources->gres[i]->name,
                  is_token ? RESOURCE_CLUSTER_WIDE : RESOURCE_ON_NODES);
        *(is_token ? &selector.on_global : &selector.on_nodes) = true;
    }
    kinds_finish(&kinds);
    selector.kind_count = kinds.count;
    selector.need = selector_measure(&selector, resources);
    if (selector.on_global)
        selector.tokens =
            selector_measure(&selector, &(Waka__Resources){.n_gres = config->tokens.n_items,
                                                           .gres = config->tokens.items});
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

struct task_amount selector_measure(const struct selector *selector,
                                    const Waka__Resources *resources)
{
    struct resource_kinds kinds = kinds_of(selector);
    struct task_amount amount = {0};
    kinds_pack(&kinds, resources, amount.of);
    return amount;
}

struct task_amount selector_capacity(const struct selector *selector, const struct node *node)
{
    return node ? selector_measure(selector, node->profile->capacity) : selector->tokens;
}

static bool is_taken_on(const struct selector *selector, unsigned kind, const struct node *node)
{
    return selector->kinds[kind].scope == (node ? RESOURCE_ON_NODES : RESOURCE_CLUSTER_WIDE);
}

/* What one task takes there. */
static struct task_amount need_on(const struct selector *selector, const struct node *node)
{
    struct task_amount need = selector->need;
    for (unsigned kind = 0; kind < selector->kind_count; kind++)
        need.of[kind] = is_taken_on(selector, kind, node) ? need.of[kind] : 0;
    if (node && selector->task->all_procs)
        need.of[KIND_PROCS] = amount_quantity(node->profile->capacity->procs);
    if (node && selector->task->all_memory)
        need.of[KIND_MEMORY_MB] = amount_quantity(node->profile->capacity->memory_mb);
    return need;
}

static uint32_t times_in(const struct selector *selector, struct task_amount need,
                         struct task_amount room)
{
    return amount_is_zero(need.of, selector->kind_count)
               ? 0
               : amount_units(room.of, need.of, INT32_MAX, selector->kind_count);
}

uint32_t selector_fit(const struct selector *selector, const struct node *node,
                      struct task_amount room)
{
    uint32_t tasks = times_in(selector, need_on(selector, node), room);
    return node ? tasks - tasks % MAX(selector->selection->tasks_per_node, 1) : tasks;
}

uint32_t selector_fit_empty(const struct selector *selector, const struct node *node)
{
    return selector_fit(selector, node, selector_capacity(selector, node));
}

Waka__Share *selector_share(const struct selector *selector, const struct node *node,
                            uint32_t tasks, struct arena *arena)
{
    struct task_amount need = need_on(selector, node);
    Waka__Share *share = arena_message(arena, waka__share);
    share->node = node ? (char *)node->name : GLOBAL_NODE;
    share->resources = arena_message(arena, waka__resources);
    share->resources->procs = (uint32_t)need.of[KIND_PROCS] * tasks;
    share->resources->memory_mb = (uint64_t)need.of[KIND_MEMORY_MB] * tasks;
    struct resource_kinds kinds = kinds_of(selector);
    for (size_t i = 0; i < selector->task->resources->n_gres; i++) {
        const Waka__Gres *gres = selector->task->resources->gres[i];
        if (is_taken_on(selector, kinds_find(&kinds, gres->name), node))
            gres_add(arena, share->resources, gres->name, gres->count * tasks);
    }
    return share;
}

uint32_t selector_tasks_in(const struct selector *selector, const Waka__Share *share)
{
    if (!share_is_global(share) && (selector->task->all_procs || selector->task->all_memory))
        return 1;
    struct task_amount need = selector->need;
    struct task_amount held = selector_measure(selector, share->resources);
    for (unsigned kind = 0; kind < selector->kind_count; kind++)
        if (!held.of[kind])
            need.of[kind] = 0;
    return times_in(selector, need, held);
}
