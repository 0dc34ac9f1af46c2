/* `waka import slurm-usage`. */
#include <string.h>

#include "cmd/lib/commands/admin/import/slurm/move.h"
#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"
#include "sched/rules/account/import_usage.h"
#include "sched/text/dates.h"

struct sacct_reader {
    struct cli *cli;
    GPtrArray *runs;
    GHashTable *resources; /* By their text, as most runs are alike. */
    unsigned unfinished;
};

/* Such as `1.50G`. */
static bool read_memory(const char *text, uint64_t *memory_mb)
{
    static const char units[] = "KMGTP";
    char *end;
    double amount = g_ascii_strtod(text, &end);
    const char *unit = strchr(units, *end ? g_ascii_toupper(*end) : 'M');
    if (end == text || !unit || !(amount >= 0 && amount < 1e9))
        return false;
    *memory_mb = (uint64_t)MIN(amount * (double)(UINT64_C(1) << 10 * (unit - units)) / 1024, 1e15);
    return true;
}

/* sacct lists a typed GPU twice: as `gres/gpu`, and as `gres/gpu:a100`. */
static void count_types_once(Waka__Resources *held)
{
    for (size_t i = 0; i < held->n_gres; i++) {
        size_t length = strlen(held->gres[i]->name);
        for (size_t j = 0; j < held->n_gres; j++)
            if (!strncmp(held->gres[i]->name, held->gres[j]->name, length) &&
                held->gres[j]->name[length] == ':')
                held->gres[i]->count -= MIN(held->gres[i]->count, held->gres[j]->count);
    }
}

static bool read_one_tres(struct arena *arena, char *amount, Waka__Resources *held)
{
    const char *name = strsep(&amount, "=");
    if (!amount)
        return false;
    if (names_include("mem", name))
        return read_memory(amount, &held->memory_mb);
    const char *gres = names_include("gres/* license/*", name)
                           ? slurm_as_gres(arena, strchr(name, '/') + 1)
                           : NULL;
    guint64 count;
    if (!gres && !names_include("cpu", name))
        return true;
    /* A resource such as gres/gpumem is a size, and has no rate. */
    if (!g_ascii_string_to_unsigned(amount, 10, 0, INT32_MAX, &count, NULL))
        return gres;
    if (gres) {
        Waka__Gres *added = arena_add(arena, held, gres);
        added->name = (char *)gres;
        added->count = count;
    } else {
        held->procs = count;
    }
    return true;
}

static Waka__Resources *read_tres(struct sacct_reader *reader, const char *text, GError **error)
{
    struct arena *arena = reader->cli->arena;
    Waka__Resources *held = g_hash_table_lookup(reader->resources, text);
    if (held)
        return held;
    held = arena_message(arena, waka__resources);
    for (char **each = import_split(arena, text); *each; each++)
        if (!read_one_tres(arena, *each, held))
            return fail_null(error, INVALID, "'%s' is not a list such as cpu=4,mem=8G", text);
    count_types_once(held);
    g_hash_table_insert(reader->resources, (char *)text, held);
    return held;
}

static bool read_span(struct sacct_reader *reader, const struct foreign_object *row,
                      Waka__ForeignRun *run, GError **error)
{
    const char *id_text = attribute_text(row, "JobIDRaw", "");
    guint64 id;
    int64_t ended_s;
    if (!g_ascii_string_to_unsigned(id_text, 10, 1, UINT32_MAX, &id, NULL))
        return fail(error, INVALID, "'%s' is not a job's id", id_text);
    if (!date_parse(attribute_text(row, "Start", ""), reader->cli->moment, &run->started_s,
                    error) ||
        !date_parse(attribute_text(row, "End", ""), reader->cli->moment, &ended_s, error))
        return false;
    if (run->started_s <= 0 || ended_s > UINT32_MAX)
        return fail(error, INVALID, "job %s has a date that no run can have", id_text);
    /* The cluster would refuse it too, but only after it had taken the earlier runs. */
    if (ended_s > reader->cli->moment.now_s + FOREIGN_CLOCK_SLACK_S)
        return fail(error, INVALID, "job %s ends in the future; is the time zone right?", id_text);
    /* Local time can go back within a run. */
    run->position = (uint64_t)MAX(ended_s, run->started_s) << 32 | id;
    return true;
}

static bool take_run(void *data, const struct foreign_object *row, GError **error)
{
    struct sacct_reader *reader = data;
    bool is_step = strchr(attribute_text(row, "JobIDRaw", ""), '.');
    if (is_step || !attribute_of(row, "AllocTRES") ||
        names_include("Unknown None", attribute_text(row, "Start", "")))
        return true;
    if (names_include("Unknown None", attribute_text(row, "End", ""))) {
        reader->unfinished++;
        return true;
    }
    Waka__ForeignRun *run = arena_message(reader->cli->arena, waka__foreign_run);
    run->user = (char *)attribute_text(row, "User", "");
    run->group = (char *)attribute_text(row, "Group", "");
    run->account = (char *)attribute_text(row, "Account", "");
    run->queue = (char *)attribute_text(row, "Partition", "");
    run->qos = (char *)attribute_text(row, "QOS", "");
    g_ptr_array_add(reader->runs, run);
    return (*run->user || fail(error, INVALID, "the job has no user")) &&
           read_span(reader, row, run, error) &&
           (run->held = read_tres(reader, attribute_text(row, "AllocTRES", ""), error));
}

static int compare_runs(const void *left, const void *right)
{
    const Waka__ForeignRun *const *first = left, *const *second = right;
    return COMPARE((*first)->position, (*second)->position);
}

static bool send_runs(struct cli *outer, const GPtrArray *runs, Waka__UsageImported *total,
                      GError **error)
{
    for (unsigned sent = 0; sent < runs->len; sent += FOREIGN_RUNS_MAX) {
        cli_scoped(cli, outer);
        Waka__ImportUsage batch = WAKA__IMPORT_USAGE__INIT;
        batch.runs = (Waka__ForeignRun **)runs->pdata + sent;
        batch.n_runs = MIN(FOREIGN_RUNS_MAX, runs->len - sent);
        const Waka__Reply *reply = cli_ask_verb(cli, account, import_usage, &batch, error);
        if (!reply)
            return sent && fail_within(error, "after %u runs, which will not count twice: ", sent);
        total->counted += reply->account->import_usage->counted;
        total->charged += reply->account->import_usage->charged;
        total->passed_over += reply->account->import_usage->passed_over;
    }
    return true;
}

bool import_slurm_usage(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct sacct_reader reader = {cli, arena_list(cli->arena),
                                  arena_table(cli->arena, g_str_hash, g_str_equal)};
    struct table_reading table = {"JobIDRaw User Account Partition Start End AllocTRES",
                                  SACCT_FOR_USAGE, take_run, &reader};
    if (!cli_ask_time(cli, error) || !slurm_read_table(cli, arguments->operands[0], table, error))
        return false;
    g_ptr_array_sort(reader.runs, compare_runs);
    Waka__UsageImported total = WAKA__USAGE_IMPORTED__INIT;
    if (!send_runs(cli, reader.runs, &total, error))
        return false;
    if (cli->json) {
        cli_print_json(cli, json_pack("{si si si si si}", "runs", reader.runs->len, "counted",
                                      total.counted, "charged", total.charged, "passed_over",
                                      total.passed_over, "unfinished", reader.unfinished));
        return true;
    }
    cli_print(cli, "Runs: %u. Counted in fairshare: %u. Charged to allocations: %u.\n",
              reader.runs->len, total.counted, total.charged);
    if (total.passed_over)
        cli_print(cli, "Passed over, as no later than an earlier import: %u.\n", total.passed_over);
    if (reader.unfinished)
        cli_print(cli, "Still running: %u. Import again once they have ended.\n",
                  reader.unfinished);
    return true;
}
