#include "sched/pass/readiness.h"

#include "sched/model/node_state.h"
#include "sched/text/hostlist.h"

enum {
    NAMES_BYTES_MAX = 200
};

/* A node that has drained is about to reboot. */
static bool is_ready(const struct sched_node *host)
{
    return !host->is_starting && !(host->is_draining && !node_busy_until_s(host->node));
}

bool readiness_of(const struct placement *placement)
{
    for_each_part (part, placement)
        if (!is_ready(part->host))
            return false;
    return true;
}

static bool move_within(struct pass *pass, const struct fit_query *query,
                        const struct nodeset *among, const struct nodeset *better)
{
    g_autofree struct nodeset *nodes = nodeset_copy(better);
    if (among)
        nodeset_keep(nodes, among);
    return select_nodes(query, nodes, &pass->placement);
}

void readiness_improve(struct pass *pass, const struct fit_query *query,
                       const struct nodeset *among)
{
    if (!readiness_of(&pass->placement) && !move_within(pass, query, among, pass->map->ready))
        move_within(pass, query, among, pass->map->powered);
}

static const char *awaited_step(const struct node *node)
{
    if (node->record->power)
        return "power up";
    return node->record->reboot && !node_is_in_stage(node, REBOOT_STAGE(WAITING))
               ? "reboot"
               : "check the hooks";
}

static int compare_names(const void *left, const void *right)
{
    return node_name_compare(*(const char *const *)left, *(const char *const *)right);
}

char *readiness_text(const struct placement *placement, struct arena *arena)
{
    const char *step = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for_each_part (part, placement) {
        if (is_ready(part->host))
            continue;
        step = step ?: awaited_step(part->host->node);
        if (g_str_equal(step, awaited_step(part->host->node)))
            g_ptr_array_add(names, (char *)part->host->name);
    }
    g_ptr_array_sort(names, compare_names);
    g_autofree char *list = hostlist_compress((const char **)names->pdata, names->len);
    if (strlen(list) > NAMES_BYTES_MAX)
        return arena_printf(arena, "waits for %u nodes to %s", names->len, step);
    return arena_printf(arena, "waits for %s to %s", list, step);
}
