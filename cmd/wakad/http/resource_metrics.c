#include "cmd/wakad/http/resource_metrics.h"

#include "proto/base/compare.h"
#include "sched/model/licences.h"
#include "sched/resource/gres.h"

enum {
    LICENCES_MAX = 1000
};

/* Nodes */

static bool is_offline(const struct node *node)
{
    return node->record->offline || *node->profile->shortfall;
}

static uint64_t procs_in_use(const struct node *node)
{
    uint64_t procs = 0;
    for (unsigned i = 0; i < node->tenants->len; i++) {
        const struct node_job *tenant = &g_array_index(node->tenants, struct node_job, i);
        if (tenant->job->status->state == STATE(RUNNING))
            procs += tenant->resources->procs;
    }
    return procs;
}

static void expose_nodes(struct exposition *out, const struct model *model)
{
    uint64_t up = 0, offline = 0, lost = 0, powered_down = 0, procs = 0, used_procs = 0;
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const struct node *node = model_node_at(model, i);
        used_procs += procs_in_use(node);
        powered_down += node->record->power && !node->record->lost;
        if (is_offline(node)) {
            offline++;
        } else if (node->record->lost) {
            lost++;
        } else {
            up++;
            procs += node->profile->capacity->procs;
        }
    }
    exposition_family(out, "nodes",
                      "Nodes by state. One that was taken offline is not counted as lost.");
    exposition_sample(out, LABELS("state", "up"), up);
    exposition_sample(out, LABELS("state", "offline"), offline);
    exposition_sample(out, LABELS("state", "lost"), lost);
    exposition_metric(out, "nodes_powered_down",
                      "Nodes that power saving has switched off. They count as up.", powered_down);
    exposition_metric(out, "processors", "Processors of the nodes that are up.", procs);
    exposition_metric(out, "processors_used", "Processors that running jobs hold.", used_procs);
}

/* GPUs */

struct gpu_count {
    uint64_t up, used;
};

static struct gpu_count *count_of_type(GTree *types, const char *name)
{
    const char *type = gres_has_type(name) ? name + gres_base_length(name) + 1 : "untyped";
    if (g_tree_nnodes(types) >= LABEL_VALUES_MAX && !g_tree_lookup(types, type))
        type = OTHER_LABEL_VALUE;
    struct gpu_count *count = g_tree_lookup(types, type);
    if (!count)
        g_tree_insert(types, (char *)type, count = g_new0(struct gpu_count, 1));
    return count;
}

static void count_gpus(GTree *types, const struct node *node)
{
    const Waka__Resources *capacity = node->profile->capacity;
    bool is_up = !is_offline(node) && !node->record->lost;
    for (size_t i = 0; i < capacity->n_gres; i++)
        if (gres_counts_as(capacity->gres[i]->name, GRES_GPUS))
            count_of_type(types, capacity->gres[i]->name)->up +=
                is_up ? capacity->gres[i]->count : 0;
    for (unsigned i = 0; i < node->tenants->len; i++) {
        const Waka__Resources *held = g_array_index(node->tenants, struct node_job, i).resources;
        for (size_t j = 0; j < held->n_gres; j++)
            if (gres_counts_as(held->gres[j]->name, GRES_GPUS))
                count_of_type(types, held->gres[j]->name)->used += held->gres[j]->count;
    }
}

static gboolean expose_gpus_up(void *type, void *count, void *out)
{
    exposition_sample(out, LABELS("type", type), ((const struct gpu_count *)count)->up);
    return FALSE;
}

static gboolean expose_gpus_used(void *type, void *count, void *out)
{
    exposition_sample(out, LABELS("type", type), ((const struct gpu_count *)count)->used);
    return FALSE;
}

static void expose_gpus(struct exposition *out, const struct model *model)
{
    g_autoptr(GTree) types = g_tree_new_full(compare_texts, NULL, NULL, g_free);
    for (unsigned i = 0; i < model->nodes->len; i++)
        count_gpus(types, model_node_at(model, i));
    exposition_family(out, "gpus", "GPUs of the nodes that are up.");
    g_tree_foreach(types, expose_gpus_up, out);
    exposition_family(out, "gpus_used", "GPUs that running and suspended jobs hold.");
    g_tree_foreach(types, expose_gpus_used, out);
}

/* Licences */

static void expose_licences(struct exposition *out, const struct model *model)
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__Licences *list = licences_list(model, arena);
    Waka__Licence *const *all = list->licences;
    size_t count = MIN(list->n_licences, LICENCES_MAX);
    exposition_family(out, "licences", "Tokens that the configuration declares.");
    for (size_t i = 0; i < count; i++)
        exposition_sample(out, LABELS("licence", all[i]->name), all[i]->total);
    exposition_family(out, "licences_used", "Tokens that running and suspended jobs hold.");
    for (size_t i = 0; i < count; i++)
        exposition_sample(out, LABELS("licence", all[i]->name), all[i]->held);
    exposition_family(out, "licences_used_outside", "Tokens in use outside the cluster.");
    for (size_t i = 0; i < count; i++)
        exposition_sample(out, LABELS("licence", all[i]->name),
                          all[i]->outside ? all[i]->outside->count : 0);
    exposition_family(out, "licence_report_expired", "Whether the poller's reports have stopped.");
    for (size_t i = 0; i < count; i++)
        exposition_sample(out, LABELS("licence", all[i]->name),
                          all[i]->outside && all[i]->outside->has_expired);
}

void resource_metrics_expose(const struct model *model, struct exposition *out)
{
    expose_nodes(out, model);
    expose_gpus(out, model);
    expose_licences(out, model);
}
