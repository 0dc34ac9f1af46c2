/* What nodes' agents have found: `waka nodes --hardware`, and its part of the JSON. */
#include "cmd/lib/commands/native/nodes/nodes.h"

static json_t *gpu_json(const Waka__Gpu *gpu)
{
    return json_pack("{so so so so so so}", "model", json_text(gpu->model), "type",
                     json_text(gpu->type), "identity",
                     *gpu->identity ? json_text(gpu->identity) : json_null(), "address",
                     json_text(gpu->address), "memory_node",
                     gpu->memory_node < 0 ? json_null() : json_integer(gpu->memory_node), "files",
                     json_texts(gpu->files, gpu->n_files));
}

json_t *node_hardware_json(const Waka__NodeView *view)
{
    const Waka__Hardware *found = view->node->hardware;
    if (!found)
        return json_null();
    return json_pack("{sI sI sI sI ss so so}", "sockets", (json_int_t)found->sockets, "cores",
                     (json_int_t)found->cores, "threads", (json_int_t)found->threads,
                     "memory_nodes", (json_int_t)found->memory_nodes, "proc_unit",
                     view->profile->counts_cores ? "core" : "thread", "gpus",
                     found->gpus_are_known ? json_array_of(found->gpus, found->n_gpus, gpu_json)
                                           : json_null(),
                     "gpu_error", *found->gpu_error ? json_text(found->gpu_error) : json_null());
}

/* As in `4 x NVIDIA H100 PCIe, 1 x NVIDIA T400`. */
static const char *gpus_text(struct cli *cli, const Waka__Hardware *found)
{
    const char *text = found->gpus_are_known ? "" : "not looked for";
    for (size_t first = 0, end; first < found->n_gpus; first = end) {
        const char *model = found->gpus[first]->model;
        for (end = first; end < found->n_gpus && g_str_equal(found->gpus[end]->model, model);)
            end++;
        text =
            arena_printf(cli->arena, "%s%s%zu x %s", text, first ? ", " : "", end - first, model);
    }
    return *found->gpu_error
               ? arena_printf(cli->arena, "%s%s(%s)", text, *text ? " " : "", found->gpu_error)
               : text;
}

static void add_hardware_row(struct cli *cli, const Waka__NodeView *view, void *table)
{
    static const Waka__Hardware unknown = WAKA__HARDWARE__INIT;
    const Waka__Hardware *found = view->node->hardware ?: &unknown;
    table_cell(table, "%s", view->node->name);
    const uint32_t counts[] = {found->sockets, found->cores, found->threads, found->memory_nodes};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        table_cell(table, "%s", counts[i] ? arena_printf(cli->arena, "%u", counts[i]) : "-");
    table_cell(table, "%u", view->profile->capacity->procs);
    table_cell(table, "%s", view->profile->counts_cores ? "core" : "thread");
    table_cell(table, "%s", gpus_text(cli, found));
}

bool nodes_print_hardware(struct cli *cli, char **names, GError **error)
{
    struct table *table =
        table_new(cli, "NODE >SOCKETS >CORES >THREADS >MEMORY-NODES >PROCS PROCUNIT GPUS");
    if (!nodes_visit(cli, names, add_hardware_row, table, error))
        return false;
    table_print(table);
    return true;
}
