/* What a job inherits from its submitter: variables and the umask. */
#pragma once

#include "cmd/lib/submit/submission.h"

option_reader environment_read_variables; /* `A=1,B,C='x,y'`. */
option_reader environment_read_umask;

void environment_add(struct submission *submission, const char *name, const char *value);

/* After the last option, sets the job's environment. */
void environment_finish(struct submission *submission);

/* Takes one of `A=1,B,C='x,y'` from `*text`, and the comma after it. `*value` is NULL for B. */
const char *environment_next_variable(struct submission *submission, const char **text,
                                      const char **value);

/* Adds a variable that the user named. With `value` NULL it has the submitter's. */
void environment_export(struct submission *submission, const char *name, const char *value);
