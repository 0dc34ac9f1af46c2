/* Torque's pbsnodes. */
#include <inttypes.h>

#include "cmd/lib/cli/xml.h"
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "cmd/lib/commands/torque/dialect.h"
#include "sched/resource/features.h"
#include "sched/resource/gres.h"

enum state {
    STATE_FREE = 1 << 0,
    STATE_DOWN = 1 << 1,
    STATE_OFFLINE = 1 << 2,
    STATE_EXCLUSIVE = 1 << 3,
};

/* What -l accepts. No node here is ever in the states that select nothing. */
static const struct {
    const char *word;
    unsigned states;
} selections[] = {
    {"free", STATE_FREE},
    {"down", STATE_DOWN},
    {"offline", STATE_OFFLINE},
    {"job-exclusive", STATE_EXCLUSIVE},
    {"active", STATE_EXCLUSIVE},
    {"up", STATE_FREE | STATE_EXCLUSIVE},
    {"all", STATE_FREE | STATE_DOWN | STATE_OFFLINE | STATE_EXCLUSIVE},
    {"busy", 0},
    {"job-sharing", 0},
    {"reserve", 0},
    {"unknown", 0},
    {"state-unknown", 0},
};

static unsigned states_of(const Waka__NodeView *view)
{
    unsigned states =
        (view->node->lost ? STATE_DOWN : 0) | (view->node->offline ? STATE_OFFLINE : 0);
    if (states)
        return states;
    return node_is_full(view) ? STATE_EXCLUSIVE : STATE_FREE;
}

static const char *state_text(const Waka__NodeView *view)
{
    static const char *const words[] = {[STATE_FREE] = "free",
                                        [STATE_DOWN] = "down",
                                        [STATE_OFFLINE] = "offline",
                                        [STATE_DOWN | STATE_OFFLINE] = "down,offline",
                                        [STATE_EXCLUSIVE] = "job-exclusive"};
    return words[states_of(view)];
}

/* `0/7.NAME, 1/7.NAME`: one entry for each processor. The numbers only count them. */
static const char *jobs_text(struct cli *cli, const Waka__NodeView *view)
{
    GString *text = g_string_new(NULL);
    unsigned slot = 0;
    for (size_t i = 0; i < view->n_tenants; i++) {
        const char *id = cli_job_id(cli, view->tenants[i]->job);
        for (uint32_t proc = 0; proc < view->tenants[i]->procs; proc++, slot++)
            g_string_append_printf(text, "%s%u/%s", slot ? ", " : "", slot, id);
    }
    return arena_keep(cli->arena, g_string_free(text, FALSE), g_free);
}

static const char *status_text(struct cli *cli, const Waka__NodeView *view)
{
    const Waka__Resources *reported = view->node->resources;
    if (view->node->lost)
        return "";
    return arena_printf(cli->arena, "opsys=linux,ncpus=%u,physmem=%" PRIu64 "kb", reported->procs,
                        reported->memory_mb * 1024);
}

static void print_attribute(struct cli *cli, bool xml, const char *key, const char *value)
{
    if (!*value)
        return;
    if (xml)
        cli_print(cli, "<%s>%s</%s>", key, xml_text(cli, value), key);
    else
        cli_print(cli, "     %s = %s\n", key, value);
}

static void print_node(struct cli *cli, bool xml, const Waka__NodeView *view)
{
    cli_print(cli, xml ? "<Node><name>%s</name>" : "%s\n", view->node->name);
    print_attribute(cli, xml, "state", state_text(view));
    print_attribute(cli, xml, "np", arena_printf(cli->arena, "%u", view->profile->capacity->procs));
    print_attribute(cli, xml, "properties", node_features(cli, view));
    print_attribute(cli, xml, "ntype", "cluster");
    print_attribute(cli, xml, "jobs", jobs_text(cli, view));
    print_attribute(cli, xml, "status", status_text(cli, view));
    print_attribute(cli, xml, "note", view->node->note);
    uint64_t gpus = gres_count_in(view->profile->capacity, GRES_GPUS);
    print_attribute(cli, xml, "gpus", gpus ? arena_printf(cli->arena, "%" PRIu64, gpus) : "");
    cli_print(cli, xml ? "</Node>" : "\n");
}

struct node_selection {
    const char *feature; /* NULL: any. */
    node_visitor *visit;
    void *data;
    size_t count;
};

static void select_node(struct cli *cli, const Waka__NodeView *view, void *data)
{
    struct node_selection *selection = data;
    if (!selection->feature ||
        features_have(view->profile->features, view->profile->n_features, selection->feature)) {
        selection->count++;
        selection->visit(cli, view, selection->data);
    }
}

/* The operands are nodes, or one `:property`. */
static bool select_nodes(struct cli *cli, const char *const *operands, node_visitor *visit,
                         void *data, GError **error)
{
    const char *feature = *operands && **operands == ':' && !operands[1] ? *operands + 1 : NULL;
    struct node_selection selection = {feature, visit, data};
    char **names = nodes_expand(cli, feature ? operands + 1 : operands, error);
    if (names && nodes_visit(cli, names, select_node, &selection, error) &&
        (selection.count || !feature ||
         fail(error, NOT_FOUND, "no node has the property %s", feature)))
        return true;
    /* As NOT_FOUND, the error would be shown in Torque's words for a job. */
    if (g_error_matches(*error, WAKA_ERROR, WAKA__STATUS__STATUS_NOT_FOUND)) {
        (*error)->code = WAKA__STATUS__STATUS_INVALID;
        g_prefix_error(error, "Unknown node: ");
    }
    return false;
}

static void show_text(struct cli *cli, const Waka__NodeView *view, void *unused)
{
    print_node(cli, false, view);
}

static void show_xml(struct cli *cli, const Waka__NodeView *view, void *data)
{
    bool *has_begun = data;
    if (!*has_begun)
        cli_print(cli, "<Data>");
    *has_begun = true;
    print_node(cli, true, view);
}

static bool show(struct cli *cli, const struct arguments *arguments, GError **error)
{
    bool xml = option_given(arguments, "x"), has_begun = false;
    if (!select_nodes(cli, arguments->operands, xml ? show_xml : show_text, &has_begun, error))
        return false;
    if (xml)
        cli_print(cli, "%s</Data>\n", has_begun ? "" : "<Data>");
    return true;
}

/* Steps over the first operand if it is a state. */
static unsigned take_selection(const char *const **operands)
{
    for (size_t i = 0; **operands && i < G_N_ELEMENTS(selections); i++)
        if (g_ascii_strcasecmp(**operands, selections[i].word) == 0) {
            ++*operands;
            return selections[i].states;
        }
    return STATE_DOWN | STATE_OFFLINE;
}

struct node_listing {
    unsigned states;
    bool with_notes;
};

static void list_node(struct cli *cli, const Waka__NodeView *view, void *data)
{
    const struct node_listing *listing = data;
    if (!(states_of(view) & listing->states))
        return;
    if (listing->with_notes && *view->node->note)
        cli_print(cli, "%-20s %-26s %s\n", view->node->name, state_text(view), view->node->note);
    else
        cli_print(cli, "%-20s %s\n", view->node->name, state_text(view));
}

static bool list(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *const *operands = arguments->operands;
    struct node_listing listing = {take_selection(&operands), option_given(arguments, "n")};
    return select_nodes(cli, operands, list_node, &listing, error);
}

static void add_name(struct cli *cli, const Waka__NodeView *view, void *names)
{
    g_strv_builder_add(names, view->node->name);
}

static bool change(struct cli *cli, const struct arguments *arguments,
                   Waka__ChangeNodes__Service service, GError **error)
{
    if (!arguments->n_operands)
        return fail_usage(error, "-o, -c, -r and -N need the names of nodes");
    g_autoptr(GStrvBuilder) selected = g_strv_builder_new();
    if (!select_nodes(cli, arguments->operands, add_name, selected, error))
        return false;
    g_auto(GStrv) names = g_strv_builder_end(selected);
    const char *note = option_value(arguments, "N");
    return nodes_change(cli, names, service, g_strcmp0(note, "n") == 0 ? "" : note, error);
}

static bool run_pbsnodes(struct cli *cli, const struct arguments *arguments, GError **error)
{
    bool offline = option_given(arguments, "o");
    bool online = option_given(arguments, "c") || option_given(arguments, "r");
    bool changes = offline || online || option_given(arguments, "N");
    bool lists = option_given(arguments, "l");
    if ((offline && online) || changes + lists + option_given(arguments, "x") > 1)
        return fail_usage(error, "give only one of -l, -x, -o and -c; -N goes with -o or -c");
    if (offline)
        return change(cli, arguments, SERVICE(OFFLINE), error);
    if (online)
        return change(cli, arguments, SERVICE(ONLINE), error);
    if (changes)
        return change(cli, arguments, SERVICE(UNCHANGED), error);
    return lists ? list(cli, arguments, error) : show(cli, arguments, error);
}

static const struct option_spec pbsnodes_options[] = {
    {'a', NULL, NULL, "Show every node; the default"},
    {'x', NULL, NULL, "Show them as XML"},
    {'l', NULL, NULL, "List the nodes that are down or offline, or in the state that follows"},
    {'n', NULL, NULL, "With -l, show notes too"},
    {'o', NULL, NULL, "Take the nodes offline; their jobs run on"},
    {'c', NULL, NULL, "Put the nodes back in service"},
    {'r', NULL, NULL, "The same as -c"},
    {'N', NULL, "NOTE", "Set the nodes' note; \"\" or n clears it"},
    {0},
};

const struct command pbsnodes_commands[] = {
    {.name = "pbsnodes",
     .operands = "[NODE...]",
     .summary = "Show nodes, or take them in and out of service",
     .details = "In place of names, :PROPERTY selects the nodes that have that feature. The states "
                "for -l are\nall, up, active, free, job-exclusive, offline and down.",
     .examples =
         "pbsnodes -a\npbsnodes -l free\npbsnodes -o -N 'bad DIMM' n3\npbsnodes -c -N '' n3",
     .options = pbsnodes_options,
     .exit_codes = torque_exit_codes,
     .run = run_pbsnodes},
    {0},
};
