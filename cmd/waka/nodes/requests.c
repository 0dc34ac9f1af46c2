#include "cmd/waka/nodes/nodes.h"

#include "sched/nodes/presence.h"
#include "sched/text/hostlist.h"

char **nodes_expand(struct cli *cli, const char *const *lists, GError **error)
{
    if (!*lists)
        return arena_array(cli->arena, char *, 1);
    g_autofree char *joined = g_strjoinv(",", (char **)lists);
    char **names = hostlist_expand(joined, error);
    if (!names) {
        as_usage_error(error);
        return NULL;
    }
    return arena_keep(cli->arena, names, (GDestroyNotify)g_strfreev);
}

GPtrArray *nodes_fetch(struct cli *cli, char **names, GError **error)
{
    GPtrArray *views = arena_keep(cli->arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    Waka__ListNodes query = WAKA__LIST_NODES__INIT;
    Waka__NodeRequest request = WAKA__NODE_REQUEST__INIT;
    oneof_set(&request, list, &query);
    do {
        size_t names_left = g_strv_length(names);
        query.names = names;
        query.n_names = MIN(names_left, PAGE_NODES_MAX);
        names += query.n_names;
        const Waka__Reply *reply = cli_ask(cli, node, &request, error);
        if (!reply)
            return NULL;
        const Waka__NodePage *page = reply->node->list;
        for (size_t i = 0; i < page->n_nodes; i++)
            g_ptr_array_add(views, page->nodes[i]);
        query.after_name = page->next_after_name;
    } while (*names || *query.after_name);
    return views;
}

bool nodes_change(struct cli *cli, char **names, Waka__ChangeNodes__Service service,
                  const char *note, GError **error)
{
    Waka__ChangeNodes change = WAKA__CHANGE_NODES__INIT;
    change.names = names;
    change.n_names = g_strv_length(names);
    change.service = service;
    change.sets_note = note != NULL;
    change.note = (char *)cli_one_line(cli, note ? note : "");
    Waka__NodeRequest request = WAKA__NODE_REQUEST__INIT;
    oneof_set(&request, change, &change);
    return cli_ask(cli, node, &request, error) != NULL;
}

const char *node_features(struct cli *cli, const Waka__NodeView *view)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < view->profile->n_features; i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", view->profile->features[i]);
    return arena_keep(cli->arena, g_string_free(text, FALSE), g_free);
}

const char *node_maui_state(const Waka__NodeView *view)
{
    if (view->node->lost)
        return "Down";
    if (view->node->offline)
        return view->used->procs ? "Drain" : "Drained";
    if (node_is_full(view))
        return "Busy";
    return view->used->procs ? "Running" : "Idle";
}
