/* What a job inherits from its submitter: variables and the umask. */
#pragma once

#include "cmd/lib/submit/submission.h"

option_reader environment_read_variables; /* `A=1,B,C='x,y'`. */
option_reader environment_read_umask;

void environment_add(struct submission *submission, const char *name, const char *value);

/* After the last option, sets the job's environment. */
void environment_finish(struct submission *submission);
