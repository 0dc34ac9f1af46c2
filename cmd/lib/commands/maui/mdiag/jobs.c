/* mdiag -j. */
#include <inttypes.h>

#include "cmd/lib/commands/maui/mdiag/diagnose.h"
#include "cmd/lib/commands/maui/queue.h"
#include "sched/model/split.h"

static const char *features_of(struct cli *cli, const Waka__JobSpec *spec)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (size_t i = 0; i < spec->n_chunks; i++)
        for (size_t j = 0; j < spec->chunks[i]->n_features; j++)
            if (!g_ptr_array_find_with_equal_func(names, spec->chunks[i]->features[j], g_str_equal,
                                                  NULL))
                g_ptr_array_add(names, spec->chunks[i]->features[j]);
    return bracketed(cli, (const char *const *)names->pdata);
}

struct diagnosis {
    struct report *report;
    GString *warnings;
    size_t count;
};

static bool add_job(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct diagnosis *diagnosis = data;
    struct report *report = diagnosis->report;
    diagnosis->count++;
    const Waka__JobSpec *spec = job->spec;
    int64_t waited_until_s = job_is_waiting(job->status) ? cli->moment.now_s : job->status->started_s ?: job->status->ended_s;
    report_cell(report, "%s", job_label(job->id).text);
    report_cell(report, "%s", queue_state(cli, job->status));
    report_cell(report, "%s", *spec->partition ? spec->partition : "ALL");
    report_cell(report, "%" PRIu64, job_size_held(spec, job->status).procs);
    report_cell(report, "%s", spec->qos);
    report_cell(report, "%s", queue_duration(cli, spec->walltime_s));
    report_cell(report, "%d", job->status->booking != NULL);
    report_cell(report, "%s", spec->user);
    report_cell(report, "%s", spec->group);
    report_cell(report, "%s", spec->account);
    report_cell(report, "%s", queue_duration(cli, MAX(waited_until_s - spec->submitted_s, 0)));
    report_cell(report, "%" PRIu64, job_size_held(spec, job->status).memory_mb);
    report_cell(report, "%s", spec->queue);
    report_cell(report, "%s", features_of(cli, spec));
    if (job->status->failed_starts && *job->status->note)
        g_string_append_printf(diagnosis->warnings, "WARNING:  job '%s' has failed to start: %s\n",
                               job_label(job->id).text, cli_one_line(cli, job->status->note));
    return true;
}

bool diagnose_jobs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint64_t id;
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.ids = &id;
    filter.n_ids = arguments->n_operands;
    filter.with_completed = filter.n_ids > 0;
    if (filter.n_ids && !parse_job_id(arguments->operands[0], &id, error))
        return false;
    struct report *report = report_new(
        cli,
        "Name State Par >Proc QOS WCLimit >R User Group Account QueuedTime >Mem Class Features");
    g_autoptr(GString) warnings = g_string_new(NULL);
    struct diagnosis diagnosis = {report, warnings};
    if (!cli_visit_jobs(cli, &filter, add_job, &diagnosis, error))
        return false;
    if (filter.n_ids && !diagnosis.count)
        return fail(error, NOT_FOUND, "there is no job %s", arguments->operands[0]);
    report_print(report);
    if (!cli->json)
        cli_print(cli, "\n%sTotal Jobs: %zu\n", warnings->str, diagnosis.count);
    return true;
}
