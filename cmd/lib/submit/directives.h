/* A job script's text, and the directives in it. */
#pragma once

#include "cmd/lib/submit/submission.h"

/* Makes `script` the job's, settles the job's dialect unless one has claimed the command line, and
 * applies the directives. Messages call the script `label`. */
bool directives_read(struct submission *submission, const char *label, GBytes *script,
                     GError **error);

/* Applies a file that holds only options of the job's dialect, and comments that begin with `#`. */
bool directives_read_options(struct submission *submission, const char *label, GBytes *file,
                             GError **error);
