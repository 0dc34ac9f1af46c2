/* `waka wait`. The protocol tells a client nothing unasked, so this asks, less and less often. */
#include "cmd/lib/commands/native/jobs/wait.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "proto/base/idioms.h"
#include "sched/model/outcome.h"

enum {
    PAUSE_MS_FIRST = 20,
    PAUSE_MS_MAX = 2000
};

/* The jobs that are waited for. */
struct awaited {
    Waka__ListJobs pending;
    bool is_quiet; /* No failure is reported. */
    bool stops_if_interrupted;
};

void wait_report_if_failed(struct cli *cli, const Waka__Job *job)
{
    if (job_has_succeeded(job->status))
        return;
    const char *note = job->status->note;
    cli_complain(cli, arena_printf(cli->arena, "job %s ended with status %d%s%s",
                                   job_label(job->id).text, job->status->exit_status,
                                   *note ? ": " : "", note));
    cli->exit_status = 1;
}

/* Leaves in `pending` the jobs that have not ended. It has an arena of its own, because a wait may
 * last for weeks. */
static bool look_once(struct cli *world, struct awaited *awaited, GError **error)
{
    cli_scoped(cli, world);
    Waka__ListJobs *pending = &awaited->pending;
    GPtrArray *jobs = cli_list_jobs(cli, pending, error);
    if (!jobs)
        return false;
    g_autoptr(GHashTable) listed = select_index_jobs(jobs);

    size_t left = 0;
    for (size_t i = 0; i < pending->n_ids; i++) {
        const Waka__Job *job = g_hash_table_lookup(listed, &pending->ids[i]);
        if (!job)
            select_report_unknown(cli, pending->ids[i]);
        else if (job_phase(job->status) != PHASE_COMPLETED)
            pending->ids[left++] = job->id;
        else if (!awaited->is_quiet)
            wait_report_if_failed(cli, job);
    }
    pending->n_ids = left;
    return true;
}

static bool wait_until_ended(struct cli *cli, struct awaited *awaited, GError **error)
{
    awaited->pending.with_completed = true;
    fflush(cli->out);
    if (awaited->pending.n_ids && !look_once(cli, awaited, error))
        return false;

    for (unsigned pause_ms = PAUSE_MS_FIRST; awaited->pending.n_ids;
         pause_ms = MIN(pause_ms * 5 / 4, PAUSE_MS_MAX)) {
        if (!cli->sleep)
            return fail(error, UNSUPPORTED, "time does not pass during a command here");
        cli->sleep(cli->data, pause_ms);
        if (awaited->stops_if_interrupted && cli->was_interrupted(cli->data))
            return true;
        g_autoptr(GError) cause = NULL;
        if (look_once(cli, awaited, &cause))
            continue;
        if (error_status(cause) != WAKA__STATUS__STATUS_UNAVAILABLE)
            return fail_with(error, cause);
        /* Jobs run on while the cluster is down. */
        cli_warn(cli, "%s; still waiting", cause->message);
    }
    return true;
}

static bool cancel_after_interrupt(struct cli *cli, uint64_t id, GError **error)
{
    Waka__Cancel cancel = WAKA__CANCEL__INIT;
    cancel.id = id;
    cancel.message = "the command that waited for it was interrupted";
    if (cli_ask_verb(cli, job, cancel, &cancel, error))
        return fail(error, FAILED, "interrupted, so job %s was cancelled", job_label(id).text);
    return fail_within(error, "interrupted, but job %s was not cancelled: ", job_label(id).text);
}

const Waka__Job *wait_for_job(struct cli *cli, uint64_t id, bool cancels_if_interrupted,
                              GError **error)
{
    struct awaited awaited = {WAKA__LIST_JOBS__INIT, true,
                              cancels_if_interrupted && cli->was_interrupted};
    awaited.pending.ids = (uint64_t[]){id};
    awaited.pending.n_ids = 1;
    if (!wait_until_ended(cli, &awaited, error) ||
        (awaited.pending.n_ids && !cancel_after_interrupt(cli, id, error)))
        return NULL;
    return select_fetch_job(cli, id, error);
}

bool run_wait(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (size_t i = 0; i < MAX(arguments->n_operands, 1); i++) {
        const char *operand = arguments->n_operands ? arguments->operands[i] : "all";
        size_t count;
        const uint64_t *ids =
            g_ascii_strcasecmp(operand, "all") == 0
                ? select_own_ids(cli, &count, error)
                : select_parse_ids(cli, (const char *[]){operand, NULL}, &count, error);
        if (!ids)
            return false;
        g_array_append_vals(all, ids, count);
    }
    struct awaited awaited = {WAKA__LIST_JOBS__INIT};
    awaited.pending.ids = (void *)all->data;
    awaited.pending.n_ids = all->len;
    return wait_until_ended(cli, &awaited, error);
}
