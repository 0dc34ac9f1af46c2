#include "cmd/waka-agent/node_file.h"

#include "proto/base/run_tasks.h"

bool node_file_names_a_node_once(const Waka__RunOrder *order)
{
    g_autofree uint32_t *tasks = run_tasks_on_nodes(order->spec, order->shares, order->n_shares);
    for (size_t i = 0; i < order->n_shares; i++)
        if (tasks[i] == 1)
            return true;
    return false;
}

GString *node_file_text(const Waka__RunOrder *order)
{
    g_autofree uint32_t *tasks = run_tasks_on_nodes(order->spec, order->shares, order->n_shares);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < order->n_shares; i++)
        for (uint32_t line = 0; line < tasks[i]; line++)
            g_string_append_printf(text, "%s\n", order->shares[i]->node);
    return text;
}
