#include "cmd/lib/commands/slurm/queue/site.h"

#include "cmd/lib/commands/native/nodes/nodes.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"
#include "sched/text/hostlist.h"

static int compare_views(const void *left, const void *right)
{
    return slurm_compare_hosts((*(Waka__NodeView *const *)left)->node->name,
                               (*(Waka__NodeView *const *)right)->node->name);
}

static bool has_name(char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return true;
    return false;
}

static bool suits(const Waka__ClassView *class, const Waka__NodeProfile *profile)
{
    for (size_t i = 0; i < class->n_features; i++)
        if (!has_name(profile->features, profile->n_features, class->features[i]))
            return false;
    return !class->n_partitions ||
           has_name(class->partitions, class->n_partitions, profile->partition);
}

static GPtrArray *members_of(struct arena *arena, const Waka__ClassView *class,
                             const GPtrArray *nodes)
{
    GPtrArray *members = arena_list(arena);
    g_autoptr(Hostlist) hosts = hostlist_parse(*class->hosts ? class->hosts : "ALL", NULL);
    for (unsigned i = 0; hosts && i < nodes->len; i++) {
        const Waka__NodeView *view = nodes->pdata[i];
        if (hostlist_matches(hosts, view->node->name) && suits(class, view->profile))
            g_ptr_array_add(members, GUINT_TO_POINTER(i));
    }
    return members;
}

/* The cluster refuses a name that it does not know. Then the nodes are picked from all. */
static GPtrArray *fetch_nodes(struct cli *cli, char **names, GError **error)
{
    if (!names)
        return nodes_fetch(cli, (char *[]){NULL}, error);
    g_autoptr(GError) cause = NULL;
    GPtrArray *nodes = *names ? nodes_fetch(cli, names, &cause) : arena_list(cli->arena);
    if (nodes)
        return nodes;
    if (error_status(cause) != WAKA__STATUS__STATUS_NOT_FOUND)
        return (void)fail_with(error, cause), NULL;
    const GPtrArray *all = nodes_fetch(cli, (char *[]){NULL}, error);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *names; names++)
        g_hash_table_add(wanted, *names);
    nodes = arena_list(cli->arena);
    for (unsigned i = 0; all && i < all->len; i++)
        if (g_hash_table_contains(wanted, ((Waka__NodeView *)all->pdata[i])->node->name))
            g_ptr_array_add(nodes, all->pdata[i]);
    return all ? nodes : NULL;
}

bool slurm_site_fetch(struct cli *cli, char **names, struct slurm_site *site, GError **error)
{
    const Waka__Reply *reply = cli_ask_verb(cli, job, classes, NOTHING, error);
    if (!reply || !(site->nodes = fetch_nodes(cli, names, error)))
        return false;
    g_ptr_array_sort(site->nodes, compare_views);
    site->list = reply->job->classes;
    site->members = arena_array(cli->arena, GPtrArray *, site->list->n_classes + 1);
    for (size_t i = 0; i < site->list->n_classes; i++)
        site->members[i] = members_of(cli->arena, site->list->classes[i], site->nodes);
    return true;
}
