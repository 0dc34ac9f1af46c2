/* One run of the site's submit filter, on a thread: a line of JSON to its standard input, and its
 * answer from its standard output. docs/admin/submission.md has the format of both. */
#pragma once

#include "proto/link/blocking_call.h"
#include "sched/rules/job/site_checks.h"

/* `done` is a blocking call's. Its answer is what the program printed, a string, if that ended with
 * status 0 within the configuration's limit. `verdict` has the job. */
struct blocking_call *filter_program_start(uv_loop_t *loop, const struct blocking_call_kind *kind,
                                           const struct config *config, const Waka__Caller *caller,
                                           const struct filter_verdict *verdict, void *data);

/* The `run` of that kind. */
void *filter_program_run(const void *question, GError **error);

/* Puts the refusal and the warnings in the verdict. Fails if the text is no answer. */
bool filter_program_read_answer(const char *text, struct filter_verdict *verdict, GError **error);
