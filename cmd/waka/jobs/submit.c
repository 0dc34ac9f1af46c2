/* `waka submit` and qsub. */

#include "cmd/waka/jobs/jobs.h"
#include "cmd/waka/jobs/submission.h"

static void print_field(struct cli *cli, const char *label, const char *value)
{
    if (*value)
        cli_print(cli, "%-12s %s\n", label, value);
}

static void print_launch(struct cli *cli, const Waka__Launch *launch)
{
    static const char *const joins[] = {"", "errors go to the output file",
                                        "output goes to the error file"};
    print_field(cli, "workdir", path_text(cli, launch->submit_directory));
    print_field(cli, "starts in",
                launch->start_directory.len ? path_text(cli, launch->start_directory)
                                            : "your home");
    print_field(cli, "output", path_text(cli, launch->output_path));
    print_field(cli, "error", path_text(cli, launch->error_path));
    print_field(cli, "join", joins[launch->join]);
    print_field(cli, "shell", path_text(cli, launch->shell));
    for (size_t i = 0; i < launch->n_arguments; i++)
        print_field(cli, "argument", path_text(cli, launch->arguments[i]));
}

static void print_reading(struct cli *cli, const struct submission *submission)
{
    const Waka__JobSpec *spec = submission->spec;
    print_field(cli, "name", spec->name);
    print_field(cli, "class", spec->queue);
    print_field(cli, "account", spec->account);
    print_field(cli, "group", spec->group);
    print_field(cli, "qos", spec->qos);
    print_field(cli, "partition", spec->partition);
    print_field(cli, "reservation", spec->reservation);
    print_field(cli, "walltime",
                spec->walltime_s ? hours_text(cli, spec->walltime_s) : "the default");
    for (size_t i = 0; i < spec->n_chunks; i++)
        print_field(cli, "needs", kept(cli, chunk_text(spec->chunks[i])));
    for (size_t i = 0; i < spec->n_tokens; i++)
        print_field(
            cli, "gres",
            arena_printf(cli->arena, "%s=%u", spec->tokens[i]->name, spec->tokens[i]->count));
    print_field(cli, "node access", node_access_name(spec->node_access));
    print_field(cli, "held", submission->request.held ? "yes" : "");
    print_field(cli, "rerunnable", spec->not_rerunnable ? "no" : "");
    print_field(cli, "may reserve", spec->declines_booking ? "no" : "");
    print_launch(cli, spec->launch);
    print_field(cli, "environment", submission->whole_environment ? "all of the present one" : "");
    for (size_t i = 0; i < submission->n_variables; i++)
        print_field(cli, "variable", submission->variables[i]);
}

static json_t *reading_json(const struct submission *submission)
{
    json_t *object = spec_json(submission->spec);
    json_object_set_new(object, "held", json_boolean(submission->request.held));
    json_object_set_new(object, "export_all", json_boolean(submission->whole_environment));
    json_object_set_new(object, "export",
                        json_texts(submission->variables, submission->n_variables));
    return object;
}

/* Returns the job's id, or 0. */
static uint64_t send_submission(struct cli *cli, struct submission *submission, GError **error)
{
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    oneof_set(&request, submit, &submission->request);
    const Waka__Reply *reply = cli_ask(cli, job, &request, error);
    if (!reply)
        return 0;
    uint64_t id = reply->job->submit->id;
    if (cli->json)
        cli_print_json(cli,
                       json_pack("{sI ss}", "id", (json_int_t)id, "full_id", cli_job_id(cli, id)));
    else if (!submission->quiet)
        cli_print(cli, "%s\n", cli_job_id(cli, id));
    return id;
}

bool run_submit(struct cli *cli, const struct arguments *arguments, GError **error)
{
    static const char *const prefixes[] = {"#PBS", "#MSUB", NULL};
    struct submission submission;
    if (!submission_read(&submission, cli, arguments, prefixes, error))
        return false;
    if (option_given(arguments, "check")) {
        if (cli->json)
            cli_print_json(cli, reading_json(&submission));
        else
            print_reading(cli, &submission);
        return true;
    }
    uint64_t id = send_submission(cli, &submission, error);
    return id && (!option_given(arguments, "wait") || wait_for_jobs(cli, &id, 1, error));
}

bool run_qsub(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *const prefixes[] = {cli_getenv(cli, "PBS_DPREFIX") ?: "#PBS", NULL};
    struct submission submission;
    return submission_read(&submission, cli, arguments, prefixes, error) &&
           send_submission(cli, &submission, error);
}
