#include "cmd/lib/commands/native/queue/why.h"

#include <inttypes.h>

#include "cmd/lib/commands/native/jobs/select.h"
#include "proto/base/idioms.h"
#include "sched/model/array.h"
#include "sched/text/charges.h"

/* An array waits for whatever its next member waits for. */
static bool fetch_next_member(struct cli *cli, uint64_t number, struct why_answer *answer,
                              GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.members_of = number;
    const GPtrArray *members = cli_list_jobs(cli, &filter, error);
    for_each_pointer (const Waka__Job, member, members)
        if (job_phase(member->status) == PHASE_QUEUED)
            return why_fetch(cli, job_label(member->id).text, answer, error);
    *answer = (struct why_answer){answer->job};
    return members;
}

/* Why a job that the pass does not see is as it is. */
static const char *why_status_text(struct cli *cli, const Waka__JobStatus *status)
{
    if (job_is_waiting(status) && status->holds)
        return arena_keep(cli->arena, job_held_reason(status), g_free);
    return status->array && !*status->note ? array_progress_text(cli->arena, status) : status->note;
}

bool why_fetch(struct cli *cli, const char *operand, struct why_answer *answer, GError **error)
{
    Waka__JobId job = WAKA__JOB_ID__INIT;
    if (!parse_job_id(operand, &job.id, error))
        return false;
    g_autoptr(GError) refusal = NULL;
    const Waka__Reply *reply = cli_ask_verb(cli, queue, explain, &job, &refusal);
    if (!reply && error_status(refusal) != WAKA__STATUS__STATUS_WRONG_STATE)
        return fail_with(error, refusal);

    if (!(answer->job = select_fetch_job(cli, job.id, error)))
        return false;
    if (!reply && answer->job->status->array && answer->job->status->array->queued)
        return fetch_next_member(cli, job.id, answer, error);
    answer->explanation = reply ? reply->queue->explain : NULL;
    answer->start_s =
        reply ? answer->explanation->waiting->expected_start_s : answer->job->status->started_s;
    return true;
}

bool why_print_json(struct cli *cli, const struct why_answer *answer)
{
    const Waka__Explanation *explanation = answer->explanation;
    json_t *object = json_pack("{s:s, s:s, s:o}", "id", job_label(answer->job->id).text, "state",
                               job_phase_name(job_phase(answer->job->status)), "start_s",
                               json_if_set(answer->start_s));
    if (!explanation && job_is_waiting(answer->job->status))
        json_object_set_new(object, "reason", json_text(why_status_text(cli, answer->job->status)));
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
        json_object_update_new(object,
                               json_pack("{s:o, s:o, s:s?}", "cost_ms",
                                         json_if_set(explanation->cost_ms), "payable_within_s",
                                         json_if_set(explanation->payable_within_s), "fairshare",
                                         *explanation->fairshare ? explanation->fairshare : NULL));
    }
    cli_print_json(cli, object);
    return true;
}

const char *why_no_start_text(const struct why_answer *answer)
{
    if (!answer->explanation && job_is_waiting(answer->job->status))
        return "It is not in the queue yet, so its start cannot be worked out.";
    if (!answer->explanation)
        return "It never started.";
    return answer->explanation->never_starts
               ? "It will not start unless something changes."
               : "Its start is too far down the queue to be worked out.";
}

void why_print(struct cli *cli, const struct why_answer *answer)
{
    const Waka__Explanation *explanation = answer->explanation;
    const Waka__Waiting *waiting = explanation->waiting;
    cli_print(cli, "Job %s is number %u in the queue, with priority %" PRId64 ".\nReason: %s\n",
              job_label(waiting->job).text, waiting->rank, waiting->priority, waiting->text);
    for (size_t i = 0; i < explanation->n_rejections; i++)
        cli_print(cli, "%7u node%s %s\n", explanation->rejections[i]->nodes,
                  explanation->rejections[i]->nodes == 1 ? "" : "s",
                  explanation->rejections[i]->why);
    g_autofree char *cost = charge_format(explanation->cost_ms);
    if (*explanation->fairshare)
        cli_print(cli, "Fairshare: %s\n", explanation->fairshare);
    if (explanation->cost_ms)
        cli_print(cli, "Cost: at most %s charge-hours\n", cost);
    if (answer->start_s)
        cli_print(cli, "Expected start: %s, in %s\n", queue_date(cli, answer->start_s),
                  queue_duration(cli, answer->start_s - cli->moment.now_s));
    else
        cli_print(cli, "%s\n", why_no_start_text(answer));
    if (explanation->starts_now_within_s)
        cli_print(cli, "With walltime %s or less it starts now.\n",
                  queue_duration(cli, explanation->starts_now_within_s));
}

bool run_why(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct why_answer answer;
    if (!why_fetch(cli, arguments->operands[0], &answer, error))
        return false;
    if (cli->json)
        return why_print_json(cli, &answer);
    const Waka__JobStatus *status = answer.job->status;
    const char *standing = why_status_text(cli, status);
    if (answer.explanation)
        why_print(cli, &answer);
    else
        cli_print(cli, "Job %s is %s%s%s.\n", job_label(answer.job->id).text,
                  job_phase_name(job_phase(status)), *standing ? ": " : "", standing);
    return true;
}
