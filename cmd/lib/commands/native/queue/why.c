/* Three views of one answer: waka why, checkjob and showstart. */
#include <inttypes.h>

#include "cmd/lib/commands/native/queue/queue.h"
#include "sched/model/array.h"

struct answer {
    const Waka__Job *job;
    const Waka__Explanation *explanation; /* NULL unless it is queued. */
    int64_t start_s;                      /* Past or expected; 0 if unknown. */
};

static bool fetch_answer(struct cli *cli, const char *operand, struct answer *answer,
                         GError **error);

/* An array waits for whatever its next member waits for. */
static bool fetch_next_member(struct cli *cli, uint64_t number, struct answer *answer,
                              GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.members_of = number;
    const GPtrArray *members = cli_list_jobs(cli, &filter, error);
    for (unsigned i = 0; members && i < members->len; i++) {
        const Waka__Job *member = members->pdata[i];
        if (job_phase(member->status) == PHASE_QUEUED)
            return fetch_answer(cli, job_label(member->id).text, answer, error);
    }
    *answer = (struct answer){answer->job};
    return members;
}

/* Why a job that the pass does not see is as it is. */
static const char *standing_text(struct cli *cli, const Waka__JobStatus *status)
{
    if (job_is_waiting(status) && status->holds)
        return arena_keep(cli->arena, job_held_reason(status), g_free);
    return status->array && !*status->note ? array_progress_text(cli->arena, status) : status->note;
}

static bool fetch_answer(struct cli *cli, const char *operand, struct answer *answer,
                         GError **error)
{
    Waka__JobId job = WAKA__JOB_ID__INIT;
    if (!parse_job_id(operand, &job.id, error))
        return false;
    Waka__QueueRequest request = WAKA__QUEUE_REQUEST__INIT;
    oneof_set(&request, explain, &job);
    g_autoptr(GError) refusal = NULL;
    const Waka__Reply *reply = cli_ask(cli, queue, &request, &refusal);
    if (!reply && error_status(refusal) != WAKA__STATUS__STATUS_WRONG_STATE) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }

    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.ids = &job.id;
    filter.n_ids = 1;
    filter.with_completed = true;
    const GPtrArray *jobs = cli_list_jobs(cli, &filter, error);
    if (!jobs)
        return false;
    if (jobs->len == 0)
        return fail(error, NOT_FOUND, "there is no job %s", operand);
    answer->job = jobs->pdata[0];
    if (!reply && answer->job->status->array && answer->job->status->array->queued)
        return fetch_next_member(cli, job.id, answer, error);
    answer->explanation = reply ? reply->queue->explain : NULL;
    answer->start_s =
        reply ? answer->explanation->waiting->expected_start_s : answer->job->status->started_s;
    return true;
}

static bool print_json(struct cli *cli, const struct answer *answer)
{
    const Waka__Explanation *explanation = answer->explanation;
    json_t *object = json_pack("{s:s, s:s, s:o}", "id", job_label(answer->job->id).text, "state",
                               job_phase_name(job_phase(answer->job->status)), "start_s",
                               json_if_set(answer->start_s));
    if (!explanation && job_is_waiting(answer->job->status))
        json_object_set_new(object, "reason", json_text(standing_text(cli, answer->job->status)));
    if (explanation) {
        json_t *nodes = json_object();
        for (size_t i = 0; i < explanation->n_rejections; i++)
            json_object_set_new(nodes, explanation->rejections[i]->why,
                                json_integer(explanation->rejections[i]->nodes));
        json_object_update_new(object, json_pack("{s:s, s:I, s:i, s:o, s:b, s:o}", "reason",
                                                 explanation->waiting->text, "priority",
                                                 (json_int_t)explanation->waiting->priority, "rank",
                                                 (int)explanation->waiting->rank, "nodes", nodes,
                                                 "never_starts", (int)explanation->never_starts,
                                                 "starts_now_within_s",
                                                 json_if_set(explanation->starts_now_within_s)));
    }
    cli_print_json(cli, object);
    return true;
}

static const char *no_start_text(const struct answer *answer)
{
    if (!answer->explanation && job_is_waiting(answer->job->status))
        return "It is not in the queue yet, so its start cannot be worked out.";
    if (!answer->explanation)
        return "It never started.";
    return answer->explanation->never_starts
               ? "It will not start unless something changes."
               : "Its start is too far down the queue to be worked out.";
}

static void print_explanation(struct cli *cli, const struct answer *answer)
{
    const Waka__Explanation *explanation = answer->explanation;
    const Waka__Waiting *waiting = explanation->waiting;
    cli_print(cli, "Job %s is number %u in the queue, with priority %" PRId64 ".\nReason: %s\n",
              job_label(waiting->job).text, waiting->rank, waiting->priority, waiting->text);
    for (size_t i = 0; i < explanation->n_rejections; i++)
        cli_print(cli, "%7u node%s %s\n", explanation->rejections[i]->nodes,
                  explanation->rejections[i]->nodes == 1 ? "" : "s",
                  explanation->rejections[i]->why);
    if (answer->start_s)
        cli_print(cli, "Expected start: %s, in %s\n", queue_date(cli, answer->start_s),
                  queue_duration(cli, answer->start_s - cli->moment.now_s));
    else
        cli_print(cli, "%s\n", no_start_text(answer));
    if (explanation->starts_now_within_s)
        cli_print(cli, "With walltime %s or less it starts now.\n",
                  queue_duration(cli, explanation->starts_now_within_s));
}

bool run_why(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct answer answer;
    if (!fetch_answer(cli, arguments->operands[0], &answer, error))
        return false;
    if (cli->json)
        return print_json(cli, &answer);
    const Waka__JobStatus *status = answer.job->status;
    const char *standing = standing_text(cli, status);
    if (answer.explanation)
        print_explanation(cli, &answer);
    else
        cli_print(cli, "Job %s is %s%s%s.\n", job_label(answer.job->id).text,
                  job_phase_name(job_phase(status)), *standing ? ": " : "", standing);
    return true;
}

static void print_request(struct cli *cli, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    cli_print(cli, "Total Tasks: %" PRIu64 "\n\n", job_size(spec).procs);
    for (size_t i = 0; i < spec->n_chunks; i++) {
        g_autofree char *text = chunk_text(spec->chunks[i]);
        cli_print(cli, "Req[%zu]  %s\n", i, text);
    }
    if (job->status->n_shares)
        cli_print(cli, "Allocated Nodes:\n");
    for (size_t i = 0; i < job->status->n_shares; i++)
        if (job->status->shares[i]->resources->procs)
            cli_print(cli, "[%s:%u]", job->status->shares[i]->node,
                      job->status->shares[i]->resources->procs);
    cli_print(cli, "\n");
}

static bool print_pairs(struct cli *cli, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    cli_print(cli,
              "NAME=%s;STATE=%s;UNAME=%s;GNAME=%s;ACCOUNT=%s;RCLASS=%s;QOS=%s;TASKS=%" PRIu64
              ";WCLIMIT=%" PRId64 ";QUEUETIME=%" PRId64 ";STARTTIME=%" PRId64 ";\n",
              job_label(job->id).text, queue_state(cli, job->status), spec->user, spec->group,
              spec->account, spec->queue, spec->qos, job_size(spec).procs, spec->walltime_s,
              spec->submitted_s, job->status->started_s);
    return true;
}

bool run_checkjob(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct answer answer;
    if (!fetch_answer(cli, arguments->operands[0], &answer, error))
        return false;
    if (cli->json)
        return print_json(cli, &answer);
    if (option_given(arguments, "A"))
        return print_pairs(cli, answer.job);
    const Waka__JobSpec *spec = answer.job->spec;
    const Waka__JobStatus *status = answer.job->status;
    cli_print(cli, "checking job %s\n\nState: %s\n", job_label(answer.job->id).text,
              queue_state(cli, status));
    cli_print(cli, "Creds:  user:%s  group:%s%s%s  class:%s  qos:%s\n", spec->user, spec->group,
              *spec->account ? "  account:" : "", spec->account, spec->queue, spec->qos);
    cli_print(cli, "WallTime: %s of %s\nSubmitTime: %s\n",
              queue_duration(cli, job_elapsed_s(status, cli->moment.now_s)),
              queue_duration(cli, spec->walltime_s), queue_date(cli, spec->submitted_s));
    if (!answer.explanation && answer.start_s)
        cli_print(cli, "StartTime: %s\n", queue_date(cli, answer.start_s));
    print_request(cli, answer.job);
    cli_print(cli, "Bypass: %u  StartCount: %u\n", status->bypasses, status->attempt);
    g_autofree char *holds = job_holds_text(status->holds);
    if (status->holds)
        cli_print(cli, "Holds: %s\n", holds);
    if (*status->note)
        cli_print(cli, "Message: %s\n", status->note);
    if (answer.explanation)
        print_explanation(cli, &answer);
    return true;
}

bool run_showstart(struct cli *cli, const struct arguments *arguments, GError **error)
{
    /* It would otherwise be read as JOB@SERVER. */
    const char *at = strchr(arguments->operands[0], '@');
    if (at && g_ascii_isdigit(at[1]))
        return fail_usage(error, "name a job; for PROCS@DURATION, use showbf -r PROCS -d DURATION");
    struct answer answer;
    if (!fetch_answer(cli, arguments->operands[0], &answer, error))
        return false;
    if (cli->json)
        return print_json(cli, &answer);
    const Waka__JobSpec *spec = answer.job->spec;
    uint64_t procs = job_size(spec).procs;
    cli_print(cli, "job %s requires %" PRIu64 " proc%s for %s\n", job_label(answer.job->id).text,
              procs, procs == 1 ? "" : "s", queue_duration(cli, spec->walltime_s));
    if (!answer.start_s) {
        cli_print(cli, "%s\n", no_start_text(&answer));
        return true;
    }
    int64_t now_s = cli->moment.now_s;
    int64_t end_s = answer.start_s + spec->walltime_s;
    if (!answer.explanation)
        end_s = job_has_ended(answer.job->status)
                    ? answer.job->status->ended_s
                    : now_s + spec->walltime_s - job_elapsed_s(answer.job->status, now_s);
    cli_print(cli, "Earliest start in %s on %s\nEarliest completion in %s on %s\n",
              queue_duration(cli, answer.start_s - now_s), queue_date(cli, answer.start_s),
              queue_duration(cli, end_s - now_s), queue_date(cli, end_s));
    return true;
}
