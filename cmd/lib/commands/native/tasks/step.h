/* The client of a job's steps. cmd/waka-step/main.c tells what happens on the nodes. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "step.pb-c.h"

struct step_call {
    uint64_t job;
    const char *job_label; /* For messages. */
    Waka__StepRequest *request;
    /* Files on this host, in place of the command's own streams. Each may be NULL. */
    const char *input_path, *output_path, *error_path;
    bool is_quiet;
};

/* Starts the step, passes on its streams and this process's signals until it has ended, and sets
 * the exit status. */
bool step_run(struct cli *cli, const struct step_call *call, GError **error);

/* Asks the first node of one of the user's own running jobs. */
const Waka__StepSurvey *steps_survey(struct cli *cli, uint64_t job, GError **error);

/* The answer on a stream that has just been opened. If that failed, `stream` is NULL. */
struct stream;
const Waka__StepSurvey *steps_read_survey(struct cli *cli, const struct stream *stream,
                                          GError **error);
