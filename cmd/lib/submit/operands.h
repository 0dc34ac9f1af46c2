/* From the words after the options to what a job runs. */
#pragma once

#include "cmd/lib/submit/dialect.h"

/* Applies options that follow the script, if `dialect` takes them there, and leaves in `arguments`
 * the operands that remain. */
bool operands_take_options(struct submission *submission, const struct dialect *dialect,
                           struct arguments *arguments, GError **error);

/* The job runs its script with these arguments, the operands as a command, or a session. */
void operands_give_script(struct submission *submission, const struct arguments *arguments);
void operands_make_command(struct submission *submission, const struct arguments *arguments);
void operands_make_session(struct submission *submission, const struct arguments *arguments);
