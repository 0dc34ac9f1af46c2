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

/* For a dialect's own `read_directives`. */

/* Applies the directives of the submission's present dialect in `text`, which it may change. */
bool directives_read_lines(struct submission *submission, const char *label, char *text,
                           GError **error);
/* Applies one directive. `syntax` is as for arguments_parse(). */
bool directives_apply_words(struct submission *submission, const struct option_spec *table,
                            unsigned syntax, char *const *words, GError **error);
/* Of the directives so far, and the bytes of this one. */
bool directives_check_limits(unsigned count, size_t length, GError **error);
