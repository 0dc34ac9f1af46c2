/* Listing and changing nodes, for every command that does. */
#include "cmd/lib/commands/native/nodes/nodes.h"

#include "proto/base/idioms.h"
#include "sched/rules/node/registration.h"
#include "sched/text/hostlist.h"

char **nodes_expand(struct cli *cli, const char *const *lists, GError **error)
{
    if (!*lists)
        return arena_array(cli->arena, char *, 1);
    g_autofree char *joined = g_strjoinv(",", (char **)lists);
    char **names = hostlist_expand(joined, error);
    if (!names)
        as_usage_error(error);
    return arena_words(cli->arena, names);
}

/* Takes the names that it asks for off the front of `names`. */
static const Waka__NodePage *fetch_page(struct cli *cli, char ***names, const char *after_name,
                                        GError **error)
{
    Waka__ListNodes query = WAKA__LIST_NODES__INIT;
    query.after_name = (char *)after_name;
    for (query.names = *names; **names && query.n_names < PAGE_NODES_MAX; ++*names)
        query.n_names++;
    const Waka__Reply *reply = cli_ask_verb(cli, node, list, &query, error);
    return reply ? reply->node->list : NULL;
}

GPtrArray *nodes_fetch(struct cli *cli, char **names, GError **error)
{
    GPtrArray *views = arena_list(cli->arena);
    const char *after_name = "";
    do {
        const Waka__NodePage *page = fetch_page(cli, &names, after_name, error);
        if (!page)
            return NULL;
        for (size_t i = 0; i < page->n_nodes; i++)
            g_ptr_array_add(views, page->nodes[i]);
        after_name = page->next_after_name;
    } while (*names || *after_name);
    return views;
}

bool nodes_visit(struct cli *cli, char **names, node_visitor *visit, void *data, GError **error)
{
    const char *after_name = "";
    do {
        cli_scoped(for_page, cli);
        const Waka__NodePage *page = fetch_page(for_page, &names, after_name, error);
        if (!page)
            return false;
        for (size_t i = 0; i < page->n_nodes; i++)
            visit(for_page, page->nodes[i], data);
        after_name = arena_printf(cli->arena, "%s", page->next_after_name);
    } while ((*names || *after_name) && !ferror(cli->out));
    return true;
}

void nodes_note_partial(size_t count, GError **error)
{
    if (count)
        g_prefix_error(error, "only the first %zu nodes were changed: ", count);
}

static void skip_node(struct cli *cli, const Waka__NodeView *view, void *data)
{
}

/* What takes several requests is looked up first, so that a slip in a name changes nothing. */
bool nodes_change(struct cli *cli, char **names, Waka__ChangeNodes__Service service,
                  const char *note, GError **error)
{
    Waka__ChangeNodes change = WAKA__CHANGE_NODES__INIT;
    change.service = service;
    change.sets_note = note != NULL;
    change.note = (char *)cli_one_line(cli, note ? note : "");
    size_t count = g_strv_length(names), first = 0;
    if (count > PAGE_NODES_MAX && !nodes_visit(cli, names, skip_node, NULL, error))
        return false;
    do {
        change.names = names + first;
        change.n_names = MIN(count - first, PAGE_NODES_MAX);
        if (!cli_ask_verb(cli, node, change, &change, error)) {
            nodes_note_partial(first, error);
            return false;
        }
    } while ((first += change.n_names) < count);
    return true;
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
