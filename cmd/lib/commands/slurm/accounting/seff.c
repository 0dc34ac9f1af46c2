/* `seff`: a job's use of processors and memory, beside what it reserved. */
#include <inttypes.h>

#include "cmd/lib/commands/slurm/accounting/commands.h"
#include "cmd/lib/commands/slurm/accounting/sacct_fields.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"

static const char *size_text(struct arena *arena, uint64_t size_kb)
{
    const char *unit = "MGTP";
    double size = (double)size_kb / 1024;
    for (; size >= 1024 && unit[1]; unit++)
        size /= 1024;
    return arena_printf(arena, "%.2f %cB", size, *unit);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_identity(struct cli *cli, const struct sacct_record *record)
{
    const Waka__PastRun *run = record->run;
    struct slurm_tres tres = record_tres(cli->arena, record);
    cli_print(cli, "Job ID: %" PRIu64 "\n", record_plain_id(record));
    if (job_is_member(run->job))
        cli_print(cli, "Array Job ID: %s\n", slurm_job_id(cli->arena, run->job));
    cli_print(cli, "Cluster: %s\nUser/Group: %s/%s\nState: %s", cli->cluster_name, run->user,
              run->group, slurm_state_name(record->state));
    if (!record->is_live)
        cli_print(cli, " (exit code %d)",
                  (int)g_ascii_strtoll(slurm_exit_code(cli->arena, run->exit_status), NULL, 10));
    if (tres.cpus == 1)
        cli_print(cli, "\nCores: 1\n");
    else
        cli_print(cli, "\nNodes: %" PRIu64 "\nCores per node: %g\n", tres.nodes,
                  (double)tres.cpus / (double)MAX(tres.nodes, 1));
}

static void print_efficiency(struct cli *cli, const struct sacct_record *record)
{
    struct arena *arena = cli->arena;
    const Waka__PastRun *run = record->run;
    const Waka__RunUsage *usage = run->usage;
    uint64_t held_s = run->procs * run->elapsed_s;
    cli_print(cli, "CPU Utilized: %s\n", slurm_duration(arena, (int64_t)usage->cpu_ms / 1000));
    cli_print(cli, "CPU Efficiency: %.2f%% of %s core-walltime\n",
              percent(usage->cpu_ms, usage->wall_ms ? run->procs * usage->wall_ms : held_s * 1000),
              slurm_duration(arena, (int64_t)held_s));
    cli_print(cli, "Job Wall-clock time: %s\n", slurm_duration(arena, run->elapsed_s));
    cli_print(cli, "Memory Utilized: %s\n", size_text(arena, usage->memory_peak_kb));
    cli_print(cli, "Memory Efficiency: %.2f%% of %s\n",
              percent(usage->memory_peak_kb, run->memory_mb * 1024),
              size_text(arena, run->memory_mb * 1024));
    if (record->is_live)
        cli_print(cli, "The job has not ended: these figures are from its nodes' latest report.\n");
}

/* An array's id is also its last member's. */
static const struct sacct_record *last_record_of(const GPtrArray *records, uint64_t id)
{
    for (unsigned i = records->len; i-- > 0;) {
        const struct sacct_record *record = records->pdata[i];
        if (record->run->job == id || (!job_is_member(id) && record_plain_id(record) == id))
            return record;
    }
    return NULL;
}

bool run_seff(struct cli *cli, const struct arguments *arguments, GError **error)
{
    GArray *ids = arena_items(cli->arena, struct slurm_id);
    if (!slurm_ids_parse(cli->arena, arguments->operands[0], ids, error))
        return false;
    if (ids->len != 1 || g_array_index(ids, struct slurm_id, 0).indices)
        return fail_usage(error, "name one job, or one member of an array");
    const GPtrArray *records = records_read(cli, &(struct record_query){ids}, error);
    if (!records)
        return false;
    const struct sacct_record *record =
        last_record_of(records, g_array_index(ids, struct slurm_id, 0).job);
    if (!record) {
        cli_complain(cli, "Job not found.");
        cli->exit_status = 2;
        return true;
    }
    print_identity(cli, record);
    if (record->run->usage)
        print_efficiency(cli, record);
    else
        cli_print(cli, "Efficiency not available for jobs in the %s state.\n",
                  slurm_state_name(record->state));
    return true;
}
