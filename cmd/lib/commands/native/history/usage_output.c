#include "cmd/lib/commands/native/history/usage_output.h"

#include <inttypes.h>
#include <math.h>

#include "cmd/lib/cli/csv.h"
#include "sched/text/charges.h"
#include "sched/text/units.h"

static const struct {
    const char *key, *heading;
} dimensions[USAGE_DIMENSIONS] = {
    [BY_MONTH] = {"month", "MONTH"}, [BY_USER] = {"user", "USER"},
    [BY_GROUP] = {"group", "GROUP"}, [BY_ACCOUNT] = {"account", "ACCOUNT"},
    [BY_CLASS] = {"queue", "CLASS"}, [BY_QOS] = {"qos", "QOS"},
    [BY_NODE] = {"node", "NODE"},    [BY_GPU_TYPE] = {"gpu_type", "GPU"},
};

static const char *const measure_keys[RUN_MEASURES] = {
    [RUN_PROC_S] = "proc_s",       [RUN_GPU_S] = "gpu_s",
    [RUN_CPU_MS] = "cpu_ms",       [RUN_MEASURED_PROC_S] = "measured_proc_s",
    [RUN_CHARGE_MS] = "charge_ms",
};

static double hours(const struct usage_line *line, enum run_measure measure)
{
    return (double)line->amounts[measure] / (measure == RUN_CPU_MS ? 3600e3 : 3600);
}

static bool has_efficiency(const struct usage_line *line)
{
    return line->amounts[RUN_MEASURED_PROC_S] > 0;
}

static double efficiency_percent(const struct usage_line *line)
{
    return 100 * hours(line, RUN_CPU_MS) / hours(line, RUN_MEASURED_PROC_S);
}

/* A table */

static void add_row(struct cli *outer, struct table *table, const struct usage_line *line)
{
    cli_scoped(cli, outer);
    for (int i = 0; i < USAGE_DIMENSIONS; i++)
        if (line->names[i])
            table_cell(table, "%*s%s", i == BY_ACCOUNT ? 2 * (int)line->depth : 0, "",
                       *line->names[i] ? line->names[i] : "-");
    table_cell(table, "%" PRId64, line->runs);
    table_cell(table, "%.2f", hours(line, RUN_PROC_S));
    table_cell(table, "%.2f", hours(line, RUN_CPU_MS));
    table_cell(table, "%.2f", hours(line, RUN_GPU_S));
    table_cell(table, "%.2f", (double)line->amounts[RUN_CHARGE_MS] / (double)CHARGE_HOUR_MS);
    table_cell(table, "%s",
               has_efficiency(line) ? arena_printf(cli->arena, "%.0f", efficiency_percent(line))
                                    : "-");
    table_cell(table, "%s",
               line->waits ? kept(cli, duration_format_hours(line->wait_total_s / line->waits))
                           : "-");
    table_cell(table, "%s", line->waits ? kept(cli, duration_format_hours(line->wait_max_s)) : "-");
}

void usage_output_table(struct cli *cli, const struct usage_report *report)
{
    g_autoptr(GString) headings = g_string_new(NULL);
    for (int i = 0; i < USAGE_DIMENSIONS; i++)
        if (report->by[i])
            g_string_append_printf(headings, "%s ", dimensions[i].heading);
    g_string_append(headings,
                    ">RUNS >PROC-HOURS >CPU-HOURS >GPU-HOURS >CHARGE >EFF% >MEAN-WAIT >MAX-WAIT");
    struct table *table = table_new(cli, headings->str);
    for (unsigned i = 0; i < report->lines->len; i++)
        add_row(cli, table, report->lines->pdata[i]);
    table_print(table);
}

/* JSON */

static json_t *line_json(const struct usage_report *report, const struct usage_line *line)
{
    json_t *object = json_object();
    for (int i = 0; i < USAGE_DIMENSIONS; i++)
        if (line->names[i])
            json_object_set_new(object, dimensions[i].key, json_text_if_set(line->names[i]));
    if (report->is_tree)
        json_object_set_new(object, "parent", json_text_if_set(line->parent));
    json_object_set_new(object, "runs", json_integer(line->runs));
    for (int i = 0; i < RUN_MEASURES; i++)
        json_object_set_new(object, measure_keys[i], json_integer(line->amounts[i]));
    json_object_update_new(object, json_pack("{so sI sI sI}", "efficiency_percent",
                                             has_efficiency(line)
                                                 ? json_integer(llround(efficiency_percent(line)))
                                                 : json_null(),
                                             "waits", (json_int_t)line->waits, "wait_total_s",
                                             (json_int_t)line->wait_total_s, "wait_max_s",
                                             (json_int_t)line->wait_max_s));
    return object;
}

void usage_output_json(struct cli *cli, const struct usage_report *report)
{
    size_t count = 0;
    while (count < report->lines->len)
        json_list_add(cli, &count, line_json(report, report->lines->pdata[count]));
    json_list_end(cli, count);
}

/* CSV */

static void print_csv_line(struct cli *outer, const struct usage_report *report,
                           const struct usage_line *line)
{
    cli_scoped(cli, outer);
    struct csv_row row = {cli};
    for (int i = 0; i < USAGE_DIMENSIONS; i++)
        if (line->names[i])
            csv_text(&row, line->names[i]);
    if (report->is_tree)
        csv_text(&row, line->parent);
    csv_value(&row, "%" PRId64 ",%.3f,%.3f,%.3f", line->runs, hours(line, RUN_PROC_S),
              hours(line, RUN_CPU_MS), hours(line, RUN_GPU_S));
    csv_value(&row, "%s,%" PRId64, kept(cli, charge_format(line->amounts[RUN_CHARGE_MS])),
              line->amounts[RUN_CHARGE_MS]);
    csv_value(&row, "%s",
              has_efficiency(line) ? arena_printf(cli->arena, "%.1f", efficiency_percent(line))
                                   : "");
    if (line->waits)
        csv_value(&row, "%" PRId64 ",%" PRId64, line->wait_total_s / line->waits, line->wait_max_s);
    else
        csv_value(&row, ",");
    csv_end(&row);
}

void usage_output_csv(struct cli *cli, const struct usage_report *report)
{
    for (int i = 0; i < USAGE_DIMENSIONS; i++)
        if (report->by[i])
            cli_print(cli, "%s,", dimensions[i].key);
    cli_print(cli,
              "%sruns,proc_hours,cpu_hours,gpu_hours,charge,charge_ms,efficiency_percent,"
              "wait_mean_s,wait_max_s\n",
              report->is_tree ? "parent," : "");
    for (unsigned i = 0; i < report->lines->len; i++)
        print_csv_line(cli, report, report->lines->pdata[i]);
}
