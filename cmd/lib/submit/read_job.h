/* From a command line and a script to a job that can be submitted. */
#pragma once

#include "cmd/lib/submit/dialect.h"

/* For a command that has a dialect. Reads the script that `arguments` names, or standard input. */
bool read_job(struct submission *submission, struct cli *cli, const struct arguments *arguments,
              GError **error);
