/* Submitting a job, under any dialect's command. */
#pragma once

#include "cmd/lib/submit/submission.h"

/* A command's `make_options`, and a dialect's `reply`. */
const struct option_spec *submit_options(const struct cli *cli, const struct command *command);
const char *submit_reply_full_id(const struct submission *submission, uint64_t id);
#define SUBMIT_DETAILS                                                                             \
    "The script is the operand or standard input, and is copied at once. Its #PBS lines, up to\n"  \
    "the first command, hold options too; the command line overrides them. Options go before\n"    \
    "the script: the words after it are its arguments."

/* Warns of or refuses what the cluster's format cannot store, as a leader of 0.1.0 would not. It
 * asks the cluster only for a job that has something of the kind. */
bool submit_fit_cluster(struct cli *cli, Waka__JobSpec **spec, GError **error);
bool submit_fit_dependencies(struct cli *cli, Waka__Dependencies *wanted, GError **error);

/* Sends the job and no more. Fails with NULL. */
const Waka__Submitted *submit_ask(struct cli *cli, Waka__Submit submit, GError **error);

/* All that follows the reading: makes folders, sends the job, replies and perhaps waits. */
bool submit_send(struct submission *submission, GError **error);

void submit_check_print(const struct submission *submission);
