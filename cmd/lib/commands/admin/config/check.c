/* `waka config check` and `mdiag -C`. */
#include "cmd/lib/commands/admin/config/config.h"
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "sched/rules/config/lint.h"
#include "sched/text/hostlist.h"

static const char *const verdict_names[] = {"ignored", "used", "unsupported", "unknown", "error"};

struct verdict_counts {
    unsigned verdicts[G_N_ELEMENTS(verdict_names)];
    unsigned warnings, stops;
};

/* Nodes */

static bool add_named_nodes(struct cli *cli, const char *list, GPtrArray *nodes, GError **error)
{
    g_auto(GStrv) names = hostlist_expand(list, error);
    for (char **name = names; name && *name; name++) {
        Waka__Node *node = arena_message(cli->arena, waka__node);
        node->name = arena_printf(cli->arena, "%s", *name);
        g_ptr_array_add(nodes, node);
    }
    return names || as_usage_error(error);
}

static bool add_live_nodes(struct cli *cli, GPtrArray *nodes, GError **error)
{
    cli->stale = true; /* Any replica knows the names well enough. */
    const GPtrArray *views = nodes_fetch(cli, (char *[]){NULL}, error);
    for (unsigned i = 0; views && i < views->len; i++)
        g_ptr_array_add(nodes, ((const Waka__NodeView *)views->pdata[i])->node);
    return views;
}

static bool find_nodes(struct cli *cli, const struct arguments *arguments, GPtrArray *nodes,
                       GError **error)
{
    if (option_given(arguments, "nodes"))
        return add_named_nodes(cli, option_value(arguments, "nodes"), nodes, error);
    if (option_given(arguments, "live"))
        return add_live_nodes(cli, nodes, error);
    if (option_given(arguments, "offline") || (cli->has_cluster && !cli->has_cluster(cli->data)))
        return true;
    add_live_nodes(cli, nodes, NULL);
    return true;
}

/* Output */

static void print_json(struct cli *cli, const struct record *record, struct verdict_counts tally,
                       unsigned nodes)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < record->n_lines; i++) {
        const Waka__ConfigLine *line = record->lines[i];
        g_autofree char *message = config_line_message(line);
        json_array_append_new(
            lines, json_pack("{so si so so ss sb sb so}", "file", json_text(line->file), "line",
                             line->number, "key", json_text(line->key), "index",
                             json_text(line->index), "verdict", verdict_names[line->verdict],
                             "warning", line->warns && line->verdict != VERDICT(ERROR), "stops",
                             line->stop != STOP(NEVER), "message", json_text(message)));
    }
    cli_print_json(cli, json_pack("{so so si si si}", "lines", lines, "notes",
                                  json_texts(record->notes, record->n_notes), "errors",
                                  tally.verdicts[VERDICT(ERROR)], "warnings", tally.warnings,
                                  "nodes", nodes));
}

static void print_line(struct cli *cli, const Waka__ConfigLine *line)
{
    g_autofree char *message = config_line_message(line);
    bool is_warning = line->warns && line->verdict <= VERDICT(USED);
    cli_print(cli, "%s:%u: %s", line->file, line->number, verdict_names[line->verdict]);
    if (line->warns)
        cli_print(cli, "%s: %s\n", is_warning ? ", with a warning" : "", message);
    else
        cli_print(cli, ": %s%s%s%s\n", line->key, *message ? " (" : "", message,
                  *message ? ")" : "");
}

static void print_text(struct cli *cli, const struct record *record, struct verdict_counts tally,
                       bool all)
{
    for (size_t i = 0; i < record->n_lines; i++) {
        const Waka__ConfigLine *line = record->lines[i];
        if (all || line->warns || (line->n_messages && line->verdict == VERDICT(USED)))
            print_line(cli, line);
    }
    for (size_t i = 0; i < record->n_notes; i++)
        cli_print(cli, "note: %s\n", record->notes[i]);
    unsigned errors = tally.verdicts[VERDICT(ERROR)];
    if (tally.stops && !errors)
        cli_print(cli, "note: without --force, `waka config apply` stops at %u of these lines\n",
                  tally.stops);
    cli_print(cli, "%u used, %u ignored, %u unsupported, %u unknown; %u error%s, %u warning%s\n",
              tally.verdicts[VERDICT(USED)], tally.verdicts[VERDICT(IGNORED)],
              tally.verdicts[VERDICT(UNSUPPORTED)], tally.verdicts[VERDICT(UNKNOWN)], errors,
              errors == 1 ? "" : "s", tally.warnings, tally.warnings == 1 ? "" : "s");
}

/* Without an operand, `mdiag -C` checks the version in force. */
static struct config *config_to_check(struct cli *cli, const char *path, GError **error)
{
    struct site_files files;
    if (path)
        return site_files_read(cli, path, &files, error) ? files.config : NULL;
    const Waka__ConfigVersion *version = ask_for_version(cli, 0, error);
    return version ? arena_keep(cli->arena, config_of_version(version), (GDestroyNotify)config_free)
                   : NULL;
}

bool config_check(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct config *config = config_to_check(cli, arguments->operands[0], error);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    if (!config || !find_nodes(cli, arguments, nodes, error))
        return false;
    config_lint(config, nodes);
    if (!nodes->len && config->standing->len)
        arena_append(config->arena, config->record, notes,
                     "host lists were not compared with any nodes; --nodes or --live does that");
    struct verdict_counts tally = {0};
    for (size_t i = 0; i < config->record->n_lines; i++) {
        const Waka__ConfigLine *line = config->record->lines[i];
        tally.verdicts[line->verdict]++;
        tally.warnings += line->warns && line->verdict != VERDICT(ERROR);
        tally.stops += line->stop != STOP(NEVER);
    }
    if (cli->json)
        print_json(cli, config->record, tally, nodes->len);
    else
        print_text(cli, config->record, tally, option_given(arguments, "verbose"));
    cli->exit_status =
        tally.verdicts[VERDICT(ERROR)] || (tally.warnings && option_given(arguments, "strict"));
    return true;
}
