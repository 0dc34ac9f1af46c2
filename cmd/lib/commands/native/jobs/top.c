/* `waka top`: what a running job uses on each of its nodes. */
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "sched/resource/gres.h"

static json_t *use_json(const Waka__JobUse__Part *part)
{
    const Waka__RunSample *sample = part->sample;
    if (!sample)
        return json_null();
    json_t *use =
        json_pack("{sI sI sI sI sI sn sn}", "age_s", (json_int_t)part->age_s, "cpu_percent",
                  (json_int_t)sample->cpu_percent, "cpu_ms", (json_int_t)sample->usage->cpu_ms,
                  "memory_kb", (json_int_t)sample->memory_kb, "memory_peak_kb",
                  (json_int_t)sample->usage->memory_peak_kb, "gpu_percent", "gpu_memory_kb");
    if (sample->gpus) {
        json_object_set_new(use, "gpu_percent", json_integer(sample->gpu_percent));
        json_object_set_new(use, "gpu_memory_kb", json_integer((json_int_t)sample->gpu_memory_kb));
    }
    return use;
}

static json_t *part_json(const Waka__JobUse__Part *part)
{
    const Waka__Resources *held = part->share->resources;
    return json_pack("{so sI so sI so}", "node", json_text(part->share->node), "procs",
                     (json_int_t)held->procs, "memory_mb", json_if_set((json_int_t)held->memory_mb),
                     "gpus", (json_int_t)gres_count_in(held, GRES_GPUS), "use", use_json(part));
}

static void add_number(struct table *table, bool is_known, uint64_t number)
{
    if (is_known)
        table_cell(table, "%" G_GUINT64_FORMAT, number);
    else
        table_cell(table, "-");
}

static void add_row(struct cli *cli, struct table *table, const Waka__JobUse__Part *part)
{
    static const Waka__RunSample unknown = WAKA__RUN_SAMPLE__INIT;
    const Waka__Resources *held = part->share->resources;
    const Waka__RunSample *sample = part->sample ?: &unknown;
    bool is_known = part->sample;
    table_cell(table, "%s", part->share->node);
    add_number(table, true, held->procs);
    add_number(table, is_known, sample->cpu_percent);
    table_cell(table, "%s", is_known ? describe_hours(cli, sample->usage->cpu_ms / 1000) : "-");
    add_number(table, is_known, sample->memory_kb >> 10);
    add_number(table, is_known, is_known ? sample->usage->memory_peak_kb >> 10 : 0);
    add_number(table, held->memory_mb, held->memory_mb);
    add_number(table, true, gres_count_in(held, GRES_GPUS));
    add_number(table, sample->gpus, sample->gpu_percent);
    add_number(table, sample->gpus, sample->gpu_memory_kb >> 10);
    add_number(table, is_known, part->age_s);
}

bool run_top(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__JobId job = WAKA__JOB_ID__INIT;
    if (!parse_job_id(arguments->operands[0], &job.id, error))
        return false;
    const Waka__Reply *reply = cli_ask_verb(cli, node, top, &job, error);
    if (!reply)
        return false;
    const Waka__JobUse *use = reply->node->top;
    if (cli->json) {
        cli_print_json(cli, json_array_of(use->parts, use->n_parts, part_json));
        return true;
    }
    struct table *table = table_new(
        cli,
        "NODE >PROCS >CPU% >CPU-TIME >MEMORY-MB >PEAK-MB >LIMIT-MB >GPUS >GPU% >GPU-MB >AGE-S");
    for (size_t i = 0; i < use->n_parts; i++)
        add_row(cli, table, use->parts[i]);
    table_print(table);
    return true;
}
