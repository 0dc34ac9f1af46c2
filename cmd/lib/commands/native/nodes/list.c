/* `waka nodes`, and taking nodes out of service. */
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "proto/base/enforced.h"
#include "sched/resource/gres.h"
#include "sched/text/hostlist.h"

static const char *state_of(const Waka__NodeView *view)
{
    const Waka__NodePower *power = view->node->power;
    const Waka__NodeReboot *reboot = view->node->reboot;
    if (power && power->state < POWER(FAILED))
        return power->state == POWER(POWERING_DOWN)  ? "powering-down"
               : power->state == POWER(POWERED_DOWN) ? "powered-down"
                                                     : "powering-up";
    if (view->node->lost)
        return "down";
    if (reboot && reboot->stage != REBOOT_STAGE(WAITING))
        return reboot->stage == REBOOT_STAGE(DRAINING) ? "draining" : "rebooting";
    if (view->node->offline)
        return view->n_tenants ? "draining" : "offline";
    if (!view->n_tenants)
        return "idle";
    return node_is_full(view) ? "full" : "busy";
}

/* A job that started before its node had types counts against each. */
static uint32_t gres_used(const Waka__NodeView *view, const Waka__Gres *kind)
{
    uint64_t used = 0;
    for (size_t i = 0; i < view->used->n_gres; i++)
        if (gres_find_overlap(view->used->gres + i, 1, kind->name))
            used += view->used->gres[i]->count;
    return gres_has_type(kind->name) ? MIN(used, kind->count) : used;
}

static json_t *unenforced_json(uint32_t enforced)
{
    g_auto(GStrv) missing = enforced_missing(enforced);
    return enforced ? json_texts(missing, g_strv_length(missing)) : json_null();
}

/* A node with nothing else to note says what its kernel does not hold jobs to. */
static void add_note_cell(struct table *table, const char *note, uint32_t enforced)
{
    g_auto(GStrv) missing = enforced_missing(enforced);
    g_autofree char *list = g_strjoinv(", ", missing);
    if (*note || !enforced || !*list)
        table_cell(table, "%s", note);
    else if (enforced & ENFORCED_CLEANUP)
        table_cell(table, "not enforced: %s", list);
    else
        table_cell(table, "jobs are not contained");
}

static json_t *json_of(const Waka__NodeView *view)
{
    const Waka__Resources *capacity = view->profile->capacity;
    json_t *gres = json_object();
    for (size_t i = 0; i < capacity->n_gres; i++)
        json_object_set_new(gres, capacity->gres[i]->name,
                            json_pack("{sIsI}", "count", (json_int_t)capacity->gres[i]->count,
                                      "used", (json_int_t)gres_used(view, capacity->gres[i])));
    json_t *jobs = json_array();
    for (size_t i = 0; i < view->n_tenants; i++)
        json_array_append_new(jobs, json_integer((json_int_t)view->tenants[i]->job));

    json_t *node = json_object();
    json_object_set_new(node, "name", json_text(view->node->name));
    json_object_set_new(node, "state", json_text(state_of(view)));
    json_object_set_new(node, "offline", json_boolean(view->node->offline));
    json_object_set_new(node, "procs", json_integer(capacity->procs));
    json_object_set_new(node, "procs_used", json_integer(view->used->procs));
    json_object_set_new(node, "memory_mb", json_integer((json_int_t)capacity->memory_mb));
    json_object_set_new(node, "memory_used_mb", json_integer((json_int_t)view->used->memory_mb));
    json_object_set_new(node, "gres", gres);
    json_object_set_new(node, "hardware", node_hardware_json(view));
    json_object_set_new(node, "features",
                        json_texts(view->profile->features, view->profile->n_features));
    json_object_set_new(node, "partition", json_text(view->profile->partition));
    json_object_set_new(node, "jobs", jobs);
    const Waka__LeaseTerms *terms = view->node->next_terms ? NULL : view->node->terms;
    json_object_set_new(node, "witnesses",
                        terms ? json_texts(terms->witnesses, terms->n_witnesses) : json_array());
    json_object_set_new(node, "unenforced", unenforced_json(view->node->enforced));
    json_object_set_new(node, "note", json_text(view->node->note));
    return node;
}

static void add_json(struct cli *cli, const Waka__NodeView *view, void *count)
{
    json_list_add(cli, count, json_of(view));
}

static void add_row(struct cli *cli, const Waka__NodeView *view, void *table)
{
    const Waka__Resources *capacity = view->profile->capacity;
    g_autoptr(GString) gres = g_string_new(NULL);
    for (size_t i = 0; i < capacity->n_gres; i++)
        g_string_append_printf(gres, "%s%s:%u/%u", i ? "," : "", capacity->gres[i]->name,
                               gres_used(view, capacity->gres[i]), capacity->gres[i]->count);
    table_cell(table, "%s", view->node->name);
    table_cell(table, "%s%s", state_of(view),
               (view->node->lost || view->node->power) && view->node->offline ? ",offline" : "");
    table_cell(table, "%u/%u", view->used->procs, capacity->procs);
    table_cell(table, "%.1f/%.1f", (double)view->used->memory_mb / 1024,
               (double)capacity->memory_mb / 1024);
    table_cell(table, "%zu", view->n_tenants);
    table_cell(table, "%s", gres->str);
    table_cell(table, "%s", node_features(cli, view));
    add_note_cell(table, view->node->note, view->node->enforced);
}

bool run_nodes(struct cli *cli, const struct arguments *arguments, GError **error)
{
    char **names = nodes_expand(cli, arguments->operands, error);
    if (!names)
        return false;
    if (cli->json) {
        size_t count = 0;
        if (!nodes_visit(cli, names, add_json, &count, error))
            return false;
        json_list_end(cli, count);
        return true;
    }
    if (option_given(arguments, "hardware"))
        return nodes_print_hardware(cli, names, error);
    struct table *table = table_new(cli, "NODE STATE >PROCS >MEMORY-GB >JOBS GRES ~FEATURES ~NOTE");
    if (!nodes_visit(cli, names, add_row, table, error))
        return false;
    table_print(table);
    return true;
}

bool run_nodes_offline(struct cli *cli, const struct arguments *arguments, GError **error)
{
    char **names = nodes_expand(cli, arguments->operands, error);
    return names &&
           nodes_change(cli, names, SERVICE(OFFLINE), option_value(arguments, "note"), error);
}

bool run_nodes_online(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *note = option_value(arguments, "note");
    char **names = nodes_expand(cli, arguments->operands, error);
    return names && nodes_change(cli, names, SERVICE(ONLINE), note ? note : "", error);
}

bool run_nodes_dead(struct cli *cli, const struct arguments *arguments, GError **error)
{
    char **names = nodes_expand(cli, arguments->operands, error);
    return names && nodes_change(cli, names, SERVICE(DEAD), NULL, error);
}

bool run_nodes_wake(struct cli *cli, const struct arguments *arguments, GError **error)
{
    char **names = nodes_expand(cli, arguments->operands, error);
    return names && nodes_change(cli, names, SERVICE(POWERED), NULL, error);
}

static void note_if_busy(struct cli *cli, const Waka__NodeView *view, void *busy)
{
    if (view->n_tenants)
        g_ptr_array_add(busy, g_strdup(view->node->name));
}

bool run_nodes_remove(struct cli *cli, const struct arguments *arguments, GError **error)
{
    char **names = nodes_expand(cli, arguments->operands, error);
    g_autoptr(GPtrArray) busy = g_ptr_array_new_with_free_func(g_free);
    if (!names || !nodes_visit(cli, names, note_if_busy, busy, error))
        return false;
    g_autofree char *list = busy->len
                                ? hostlist_compress((const char **)busy->pdata, busy->len)
                                : hostlist_compress((const char **)names, g_strv_length(names));
    if (busy->len)
        return fail(error, WRONG_STATE,
                    "there are jobs on %s, so nothing was removed: set the nodes offline and let "
                    "them drain or, if they are down, use `waka nodes dead`",
                    list);
    if (!nodes_change(cli, names, SERVICE(REMOVED), NULL, error))
        return false;
    cli_print(cli,
              "Removed %s. An agent that still runs is refused, since its certificate is revoked;\n"
              "`waka invite` or `waka renew` makes a new one. Standing reservations and witnesses\n"
              "move to other nodes by themselves.\n",
              list);
    return true;
}
