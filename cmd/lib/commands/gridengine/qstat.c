/* Grid Engine's qstat: the rows of rows.c as a table or as XML, by job or with -f by node. */
#include <inttypes.h>

#include "cmd/lib/cli/xml.h"
#include "cmd/lib/commands/gridengine/commands.h"
#include "cmd/lib/commands/gridengine/job_list.h"
#include "cmd/lib/commands/gridengine/rows.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "proto/base/loops.h"
#include "sched/text/dates.h"

/* Only the leader knows the order of the queue, and asking it would slow every poll. */
#define PRIORITY "0.00000"

struct qstat_view {
    const GArray *rows;
    bool as_xml, by_node, with_requests, row_for_each_task, without_idle_nodes;
    GHashTable *rows_by_node; /* Of GPtrArray; only with `by_node`. */
    size_t nodes_printed;
};

/* Padded or cut to `width` characters. */
static const char *cell(struct cli *cli, const char *text, int width)
{
    int length = MIN(g_utf8_strlen(text, -1), width);
    return arena_printf(cli->arena, "%.*s%*s", (int)(g_utf8_offset_to_pointer(text, length) - text),
                        text, width - length, "");
}

static const char *queue_text(struct cli *cli, const struct job_row *row)
{
    return row->node ? arena_printf(cli->arena, "%s@%s", row->class, row->node) : "";
}

static void print_requests(struct cli *cli, const struct job_row *row)
{
    cli_print(cli, "       Full jobname:     %s\n", row->name);
    if (row->node)
        cli_print(cli, "       Master Queue:     %s\n", queue_text(cli, row));
    if (row->environment)
        cli_print(cli, "       Requested PE:     %s %" PRIu64 "\n", row->environment, row->slots);
    if (row->environment && row->node)
        cli_print(cli, "       Granted PE:       %s %" PRIu64 "\n", row->environment, row->slots);
    cli_print(cli, "       Hard Resources:   ");
    for (size_t i = 0; i < row->n_requests; i++)
        cli_print(cli, "%s%s=%s (0.000000)", i ? "\n                         " : "",
                  row->requests[i].name, row->requests[i].value);
    cli_print(cli, "\n       Soft Resources:   \n");
}

static void print_line(struct cli *cli, const struct qstat_view *view, const struct job_row *row)
{
    const char *time = kept(cli, date_format_iso(row->time_s, cli->moment.zone));
    cli_print(cli, "%7" PRIu64 " " PRIORITY " %s %s %-5s %.2s/%.2s/%.4s %s ", row->number,
              cell(cli, row->name, 10), cell(cli, row->user, 12), row->state, time + 5, time + 8,
              time, time + 11);
    if (!view->by_node)
        cli_print(cli, "%s ", cell(cli, queue_text(cli, row), 30));
    cli_print(cli, "%5" PRIu64 " %s\n", row->slots, rows_tasks_text(cli->arena, row) ?: "       ");
    if (view->with_requests)
        print_requests(cli, row);
}

static void print_requests_xml(struct cli *cli, int depth, const struct job_row *row)
{
    xml_print_line(cli, depth, "full_job_name", "%s", row->name);
    for (int i = 0; row->environment && i < (row->node ? 2 : 1); i++) {
        const char *element = i ? "granted_pe" : "requested_pe";
        cli_print(cli, "%*s<%s name=\"%s\">%" PRIu64 "</%s>\n", 2 * depth, "", element,
                  row->environment, row->slots, element);
    }
    for (size_t i = 0; i < row->n_requests; i++)
        cli_print(cli,
                  "%*s<hard_request name=\"%s\" resource_contribution=\"0.000000\">%s"
                  "</hard_request>\n",
                  2 * depth, "", row->requests[i].name, row->requests[i].value);
    xml_print_line(cli, depth, "hard_req_queue", "%s", row->class);
}

static void print_element(struct cli *cli, const struct qstat_view *view, const struct job_row *row)
{
    int depth = view->by_node && row->node ? 4 : 3;
    cli_print(cli, "%*s<job_list state=\"%s\">\n", 2 * depth - 2, "",
              row->node            ? "running"
              : *row->state == 'z' ? "zombie"
                                   : "pending");
    xml_print_line(cli, depth, "JB_job_number", "%" PRIu64, row->number);
    xml_print_line(cli, depth, "JAT_prio", PRIORITY);
    xml_print_line(cli, depth, "JB_name", "%s", row->name);
    xml_print_line(cli, depth, "JB_owner", "%s", row->user);
    xml_print_line(cli, depth, "state", "%s", row->state);
    xml_print_line(cli, depth, row->node ? "JAT_start_time" : "JB_submission_time", "%s",
                   kept(cli, date_format_iso(row->time_s, cli->moment.zone)));
    if (!view->by_node)
        xml_print_line(cli, depth, "queue_name", "%s", queue_text(cli, row));
    xml_print_line(cli, depth, "slots", "%" PRIu64, row->slots);
    if (row->places)
        xml_print_line(cli, depth, "tasks", "%s", rows_tasks_text(cli->arena, row));
    if (view->with_requests)
        print_requests_xml(cli, depth, row);
    cli_print(cli, "%*s</job_list>\n", 2 * depth - 2, "");
}

static void print_row(struct cli *cli, const struct qstat_view *view, const struct job_row *row)
{
    cli_scoped(for_row, cli);
    (view->as_xml ? print_element : print_line)(for_row, view, row);
}

/* Prints the rows that have a node, or those that have none. */
static void print_rows(struct cli *cli, const struct qstat_view *view, bool started)
{
    for_each_item (const struct job_row, row, view->rows) {
        if ((row->node != NULL) != started)
            continue;
        if (!view->row_for_each_task || !row->places) {
            print_row(cli, view, row);
            continue;
        }
        struct job_row task = *row;
        for_each_in_ranges (place, row->places) {
            task.places = &(Waka__Ranges){.n_bounds = 2, .bounds = (uint32_t[]){place, place + 1}};
            if (!ferror(cli->out))
                print_row(cli, view, &task);
        }
    }
}

static void print_rule(struct cli *cli, char character, int length)
{
    cli_print(cli, "%s\n", kept(cli, g_strnfill(length, character)));
}

static void print_node_heading(struct cli *cli, struct qstat_view *view, const Waka__NodeView *node)
{
    /* Any class may use a node, so the line is named as -q would name all of them there. */
    const char *name = arena_printf(cli->arena, "*@%s", node->node->name);
    const char *state = node->node->lost ? "u" : node->node->offline ? "d" : "";
    uint32_t used = node->used->procs, total = node->profile->capacity->procs;
    if (view->as_xml) {
        cli_print(cli, "    <Queue-List>\n");
        xml_print_line(cli, 3, "name", "%s", name);
        xml_print_line(cli, 3, "qtype", "BIP");
        xml_print_line(cli, 3, "slots_used", "%u", used);
        xml_print_line(cli, 3, "slots_total", "%u", total);
        if (*state)
            xml_print_line(cli, 3, "state", "%s", state);
        return;
    }
    if (!view->nodes_printed++)
        cli_print(cli, "%-30s qtype resv/used/tot. load_avg arch          states\n", "queuename");
    print_rule(cli, '-', 81);
    cli_print(cli, "%-30s BIP   %-14s -NA-     -NA-          %s\n", name,
              arena_printf(cli->arena, "0/%u/%u", used, total), state);
}

static void print_node(struct cli *cli, const Waka__NodeView *node, void *data)
{
    struct qstat_view *view = data;
    const GPtrArray *rows = g_hash_table_lookup(view->rows_by_node, node->node->name);
    if (!rows && view->without_idle_nodes)
        return;
    print_node_heading(cli, view, node);
    for (unsigned i = 0; rows && i < rows->len; i++)
        print_row(cli, view, rows->pdata[i]);
    if (view->as_xml)
        cli_print(cli, "    </Queue-List>\n");
}

/* A job is listed under its first node. */
static bool print_nodes(struct cli *cli, struct qstat_view *view, GError **error)
{
    g_autoptr(GHashTable) by_node = view->rows_by_node =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    bool any_waits = false;
    for_each_item (struct job_row, row, view->rows) {
        any_waits |= !row->node;
        if (row->node && !g_hash_table_contains(by_node, row->node))
            g_hash_table_insert(by_node, (char *)row->node, g_ptr_array_new());
        if (row->node)
            g_ptr_array_add(g_hash_table_lookup(by_node, row->node), row);
    }
    if (!nodes_visit(cli, (char *[]){NULL}, print_node, view, error))
        return false;
    if (any_waits && !view->as_xml) {
        cli_print(cli, "\n");
        print_rule(cli, '#', 76);
        cli_print(cli,
                  " - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS\n");
        print_rule(cli, '#', 76);
    }
    return true;
}

static bool print_view(struct cli *cli, struct qstat_view *view, GError **error)
{
    if (view->as_xml) {
        cli_print(cli, "<?xml version='1.0'?>\n<job_info>\n  <queue_info>\n");
    } else if (view->rows->len && !view->by_node) {
        cli_print(cli,
                  "job-ID  prior   name       user         state submit/start at     %-30s "
                  "slots ja-task-ID \n",
                  "queue");
        print_rule(cli, '-', 113);
    }
    if (!view->by_node)
        print_rows(cli, view, true);
    else if (!print_nodes(cli, view, error))
        return false;
    if (view->as_xml)
        cli_print(cli, "  </queue_info>\n  <job_info>\n");
    print_rows(cli, view, false);
    if (view->as_xml)
        cli_print(cli, "  </job_info>\n</job_info>\n");
    return true;
}

static bool run_qstat(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "j"))
        return gridengine_print_details(cli, arguments, error);
    if (arguments->n_operands)
        return fail_usage(error, "unexpected '%s'; a job is named with -j", *arguments->operands);
    const char *grouping = option_value(arguments, "g");
    if (grouping && !g_str_equal(grouping, "d"))
        return fail_usage(error, "-g takes only d; -f shows each node's slots");
    struct row_filter filter = {job_list_users(cli, arguments), option_value(arguments, "q"),
                                option_value(arguments, "s")};
    struct qstat_view view = {
        .rows = rows_fetch(cli, &filter, error),
        .as_xml = option_given(arguments, "xml"),
        .by_node = option_given(arguments, "f"),
        .with_requests = option_given(arguments, "r"),
        .row_for_each_task = grouping,
        .without_idle_nodes = option_given(arguments, "ne"),
    };
    return view.rows && print_view(cli, &view, error);
}

static const struct option_spec options[] = {
    {'u', NULL, "USER,...", "these users' jobs instead of your own; '*' for everybody's"},
    {'s', NULL, "STATES", "p: pending, r: running, s: suspended, h: held, z: ended"},
    {'q', NULL, "CLASS[@NODE],...", "only the jobs there"},
    {'g', NULL, "d", "a row for each task of an array"},
    {'r', NULL, NULL, "with each job's whole name and requests"},
    {'f', NULL, NULL, "by node"},
    GRIDENGINE_WORD("ne", .help = "with -f: leave out the nodes that have none of these jobs"),
    {'j', NULL, NULL, "all about the jobs that are named, and why they wait"},
    GRIDENGINE_WORD("xml", .help = "print XML"),
    GRIDENGINE_WORD("ncb"), /* Bindings are never shown. */
    GRIDENGINE_WORD("ext", .lacking = "tickets"),
    GRIDENGINE_WORD("urg", .lacking = "urgencies; mdiag -p explains priorities"),
    GRIDENGINE_WORD("pri", .lacking = "such columns; mdiag -p explains priorities"),
    GRIDENGINE_WORD("explain", .lacking = "alarms; waka nodes says why a node is out of service"),
    GRIDENGINE_WORD("qs", .lacking = "states of queues; see waka nodes"),
    GRIDENGINE_WORD("pe", .lacking = "parallel environments to choose queues by"),
    {'l', .lacking = "complexes to choose queues by"},
    {'F', .lacking = "complexes; see waka nodes"},
    {'U', .lacking = "way to choose queues by their users"},
    {'t', .lacking = "rows for the processes of a parallel job"},
    GRIDENGINE_WORD("help"),
    {0},
};

const struct command gridengine_qstat_commands[] = {
    {"waka gridengine qstat", "[JOB...]", "Grid Engine's qstat", NULL,
     "waka gridengine qstat -u '*' -s r\n"
     "waka gridengine qstat -j 7",
     options, 0, run_qstat},
    {0},
};
