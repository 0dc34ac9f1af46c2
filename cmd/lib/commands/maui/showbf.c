/* showbf and checknode. */
#include <inttypes.h>

#include "cmd/lib/commands/maui/queue.h"
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "sched/text/units.h"

static const Waka__Openings *fetch_openings(struct cli *cli, const struct arguments *arguments,
                                            GError **error)
{
    char *feature = (char *)option_value(arguments, "f");
    Waka__AskOpenings wanted = WAKA__ASK_OPENINGS__INIT;
    wanted.user = (char *)(option_value(arguments, "u") ?: "");
    wanted.group = (char *)(option_value(arguments, "g") ?: "");
    wanted.account = (char *)(option_value(arguments, "a") ?: "");
    wanted.queue = (char *)(option_value(arguments, "c") ?: "");
    wanted.qos = (char *)(option_value(arguments, "q") ?: "");
    wanted.partition = (char *)(option_value(arguments, "p") ?: "");
    wanted.features = &feature;
    wanted.n_features = feature != NULL;
    const Waka__Reply *reply = cli_ask_verb(cli, queue, openings, &wanted, error);
    return reply ? reply->queue->openings : NULL;
}

bool run_showbf(struct cli *cli, const struct arguments *arguments, GError **error)
{
    guint64 nodes = 0;
    guint64 procs = 0;
    int64_t duration_s = 0;
    if (!option_number(arguments, "n", 0, G_MAXUINT32, &nodes, error) ||
        !option_number(arguments, "r", 0, G_MAXUINT32, &procs, error))
        return false;
    if (!duration_parse(option_value(arguments, "d") ?: "0", &duration_s, error))
        return as_usage_error(error);
    const Waka__Openings *openings = fetch_openings(cli, arguments, error);
    if (!openings)
        return false;

    json_t *list = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < openings->n_openings; i++) {
        const Waka__Openings__Opening *opening = openings->openings[i];
        if (opening->nodes < nodes || opening->procs < procs ||
            (opening->duration_s && opening->duration_s < duration_s))
            continue;
        json_array_append_new(list,
                              json_pack("{s:I, s:I, s:o}", "procs", (json_int_t)opening->procs,
                                        "nodes", (json_int_t)opening->nodes, "duration_s",
                                        json_if_set(opening->duration_s)));
        g_string_append_printf(text, "%u proc%s available %s%s\n", opening->procs,
                               opening->procs == 1 ? "" : "s",
                               opening->duration_s ? "for " : "with no timelimit",
                               opening->duration_s ? queue_duration(cli, opening->duration_s) : "");
    }
    if (cli->json) {
        cli_print_json(cli, list);
        return true;
    }
    json_decref(list);
    cli_print(cli, "backfill window (user: '%s') %s\n\n%s",
              option_value(arguments, "u") ?: cli->user, queue_date(cli, cli->moment.now_s),
              text->len ? text->str : "no procs available\n");
    return true;
}

static const char *resources_text(struct cli *cli, const Waka__Resources *resources)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "PROCS: %u", resources->procs);
    if (resources->memory_mb)
        g_string_append_printf(text, "  MEM: %" PRIu64 "M", resources->memory_mb);
    for (size_t i = 0; i < resources->n_gres; i++)
        g_string_append_printf(text, "  %s: %u", resources->gres[i]->name,
                               resources->gres[i]->count);
    return arena_printf(cli->arena, "%s", text->str);
}

static json_t *agenda_json(const Waka__NodeView *view, const Waka__Agenda *agenda)
{
    json_t *items = json_array();
    for (size_t i = 0; i < agenda->n_items; i++) {
        const Waka__Agenda__Item *item = agenda->items[i];
        json_array_append_new(items, json_pack("{s:s, s:I, s:o, s:I}", "what", item->what,
                                               "start_s", (json_int_t)item->start_s, "end_s",
                                               json_if_set(item->end_s), "procs",
                                               (json_int_t)item->resources->procs));
    }
    return json_pack("{s:s, s:s, s:o}", "name", view->node->name, "state", node_maui_state(view),
                     "agenda", items);
}

bool run_checknode(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__NodeName node = WAKA__NODE_NAME__INIT;
    node.name = (char *)arguments->operands[0];
    const Waka__Reply *reply = cli_ask_verb(cli, queue, agenda, &node, error);
    const GPtrArray *views = reply ? nodes_fetch(cli, (char *[]){node.name, NULL}, error) : NULL;
    if (!views)
        return false;
    if (views->len == 0)
        return fail(error, NOT_FOUND, "there is no node %s", node.name);
    const Waka__NodeView *view = views->pdata[0];
    const Waka__Agenda *agenda = reply->queue->agenda;
    if (cli->json) {
        cli_print_json(cli, agenda_json(view, agenda));
        return true;
    }
    cli_print(cli,
              "checking node %s\n\nState: %s\nConfigured Resources: %s\nDedicated  Resources: %s\n"
              "Features: %s\nPartition: %s\n\nReservations:\n",
              node.name, node_maui_state(view), resources_text(cli, view->profile->capacity),
              resources_text(cli, view->used), node_features(cli, view), view->profile->partition);
    for (size_t i = 0; i < agenda->n_items; i++) {
        const Waka__Agenda__Item *item = agenda->items[i];
        cli_print(cli, "  %s  %s -> %s  %s\n", item->what,
                  queue_duration(cli, item->start_s ? item->start_s - cli->moment.now_s : 0),
                  item->end_s ? queue_duration(cli, item->end_s - cli->moment.now_s) : "INFINITY",
                  resources_text(cli, item->resources));
    }
    return true;
}
