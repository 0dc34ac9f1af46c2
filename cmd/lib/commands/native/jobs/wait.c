/* `waka wait`. The protocol tells a client nothing unasked, so this asks, less and less often. */
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "sched/model/outcome.h"

enum {
    PAUSE_MS_FIRST = 20,
    PAUSE_MS_MAX = 2000
};

static void report_failure(struct cli *cli, const Waka__Job *job)
{
    const char *note = job->status->note;
    cli_complain(cli, arena_printf(cli->arena, "job %s ended with status %d%s%s",
                                   job_label(job->id).text, job->status->exit_status,
                                   *note ? ": " : "", note));
    cli->exit_status = 1;
}

/* Leaves in `pending` the jobs that have not ended. */
static bool look_once(struct cli *cli, Waka__ListJobs *pending, GError **error)
{
    GPtrArray *jobs = cli_list_jobs(cli, pending, error);
    if (!jobs)
        return false;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < jobs->len; i++)
        g_hash_table_insert(listed, &((Waka__Job *)jobs->pdata[i])->id, jobs->pdata[i]);

    size_t left = 0;
    for (size_t i = 0; i < pending->n_ids; i++) {
        const Waka__Job *job = g_hash_table_lookup(listed, &pending->ids[i]);
        if (!job)
            report_unknown_job(cli, pending->ids[i]);
        else if (job_phase(job->status) != PHASE_COMPLETED)
            pending->ids[left++] = job->id;
        else if (!job_has_succeeded(job->status))
            report_failure(cli, job);
    }
    pending->n_ids = left;
    return true;
}

/* With an arena of its own, because a wait may last for weeks. */
static bool look_and_forget(struct cli *cli, Waka__ListJobs *pending, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct cli brief = *cli;
    brief.arena = arena;
    bool looked = look_once(&brief, pending, error);
    cli->exit_status = brief.exit_status;
    return looked;
}

static bool is_outage(const GError *error)
{
    return error_status(error) == WAKA__STATUS__STATUS_UNAVAILABLE;
}

bool wait_for_jobs(struct cli *cli, uint64_t *ids, size_t count, GError **error)
{
    Waka__ListJobs pending = WAKA__LIST_JOBS__INIT;
    pending.ids = ids;
    pending.n_ids = count;
    pending.with_completed = true;
    fflush(cli->out);
    if (count && !look_and_forget(cli, &pending, error))
        return false;

    for (unsigned pause_ms = PAUSE_MS_FIRST; pending.n_ids;
         pause_ms = MIN(pause_ms * 5 / 4, PAUSE_MS_MAX)) {
        if (!cli->sleep)
            return fail(error, UNSUPPORTED, "time does not pass during a command here");
        cli->sleep(cli->data, pause_ms);
        g_autoptr(GError) cause = NULL;
        if (look_and_forget(cli, &pending, &cause))
            continue;
        if (!is_outage(cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        /* Jobs run on while the cluster is down. */
        cli_warn(cli, "%s; still waiting", cause->message);
    }
    return true;
}

bool run_wait(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (size_t i = 0; i < MAX(arguments->n_operands, 1); i++) {
        const char *operand = arguments->n_operands ? arguments->operands[i] : "all";
        size_t count;
        const uint64_t *ids =
            g_ascii_strcasecmp(operand, "all") == 0
                ? own_job_ids(cli, &count, error)
                : parse_job_ids(cli, (const char *[]){operand, NULL}, &count, error);
        if (!ids)
            return false;
        g_array_append_vals(all, ids, count);
    }
    return wait_for_jobs(cli, (void *)all->data, all->len, error);
}
