/* `qstat -f -F json`, which is PBS Professional's. There -x adds the jobs that have ended, for as
 * long as history keeps them, and their state is F. Parsl asks this about every job that it has
 * ever submitted, and ignores the whole answer if one of them is unknown. */
#include <inttypes.h>

#include "cmd/lib/commands/native/history/history.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "cmd/lib/commands/torque/qstat.h"

#define OPENING "{\"Jobs\": {"

static void print_member(struct cli *cli, const char *id, json_t *object, size_t printed)
{
    g_autofree char *text = json_dumps(object, JSON_ENSURE_ASCII);
    json_decref(object);
    cli_print(cli, "%s\n  \"%s\": %s", printed ? "," : OPENING, id, text);
}

static void set_end(json_t *object, int exit_status)
{
    json_object_set_new(object, "job_state", json_string("F"));
    json_object_del(object, "exit_status");
    json_object_set_new(object, "Exit_status", json_integer(exit_status));
}

void qstat_json_add(struct cli *cli, const Waka__Job *job, size_t printed)
{
    json_t *object = qstat_job_object(cli, job);
    if (job_has_ended(job->status))
        set_end(object, job->status->exit_status);
    print_member(cli, describe_id(cli, job->id, job->spec->array), object, printed);
}

void qstat_json_end(struct cli *cli, size_t printed)
{
    cli_print(cli, "%s\n}, \"timestamp\": %" PRId64 ", \"pbs_server\": \"%s\"}\n",
              printed ? "" : OPENING, cli->moment.now_s, cli->cluster_name ?: "");
}

struct past_job {
    uint64_t id;
    bool is_array;
    json_t *object; /* NULL until a run is found. */
};

/* An array has the status of its first member to fail. */
static void note_runs(struct cli *cli, const Waka__HistoryPage *page, void *data)
{
    struct past_job *past = data;
    for (size_t i = 0; i < page->n_runs; i++) {
        const Waka__PastRun *run = page->runs[i];
        if (run->outcome == WAKA__PAST_RUN__OUTCOME__OUTCOME_REQUEUED ||
            json_integer_value(json_object_get(past->object, "Exit_status")))
            continue;
        json_decref(past->object);
        past->is_array = run->job != past->id;
        past->object = json_pack("{so so so}", "Job_Name", json_text(run->name), "Job_Owner",
                                 json_text(run->user), "queue", json_text(run->queue));
        set_end(past->object, run->exit_status);
    }
}

bool qstat_json_add_past(struct cli *cli, uint64_t id, size_t *printed, GError **error)
{
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    query.jobs = &id;
    query.n_jobs = 1;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, runs, &query);
    struct past_job past = {id};
    if (!query_prepare(cli, &(struct arguments){0}, 0, &query, error) ||
        !query_pages(cli, &request, &query, note_runs, &past, error)) {
        json_decref(past.object);
        return false;
    }
    if (past.object)
        print_member(cli, describe_id(cli, id, past.is_array), past.object, (*printed)++);
    else
        select_report_unknown(cli, id);
    return true;
}
