/* checkjob and showstart: what `waka why` says, in Maui's forms. */
#include <inttypes.h>

#include "cmd/lib/commands/maui/queue.h"
#include "cmd/lib/commands/native/queue/why.h"
#include "sched/model/split.h"

static void print_request(struct cli *cli, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    cli_print(cli, "Total Tasks: %" PRIu64 "\n\n", job_size_held(spec, job->status).procs);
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
              spec->account, spec->queue, spec->qos, job_size_held(spec, job->status).procs,
              spec->walltime_s, spec->submitted_s, job->status->started_s);
    return true;
}

bool run_checkjob(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct why_answer answer;
    if (!why_fetch(cli, arguments->operands[0], &answer, error))
        return false;
    if (cli->json)
        return why_print_json(cli, &answer);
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
        why_print(cli, &answer);
    return true;
}

bool run_showstart(struct cli *cli, const struct arguments *arguments, GError **error)
{
    /* It would otherwise be read as JOB@SERVER. */
    const char *at = strchr(arguments->operands[0], '@');
    if (at && g_ascii_isdigit(at[1]))
        return fail_usage(error, "name a job; for PROCS@DURATION, use showbf -r PROCS -d DURATION");
    struct why_answer answer;
    if (!why_fetch(cli, arguments->operands[0], &answer, error))
        return false;
    if (cli->json)
        return why_print_json(cli, &answer);
    const Waka__JobSpec *spec = answer.job->spec;
    uint64_t procs = job_size(spec).procs;
    cli_print(cli, "job %s requires %" PRIu64 " proc%s for %s\n", job_label(answer.job->id).text,
              procs, procs == 1 ? "" : "s", queue_duration(cli, spec->walltime_s));
    if (!answer.start_s) {
        cli_print(cli, "%s\n", why_no_start_text(&answer));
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
