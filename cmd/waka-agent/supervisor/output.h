/* A job's output files: where they are, and getting them to their owner where the node does not
 * share their directory. Such files are kept in the spool until they have been delivered.
 *
 * Every caller has become the owner. */
#pragma once

#include "cmd/waka-agent/supervisor/description.h"

enum output {
    OUTPUT_STANDARD,
    OUTPUT_ERRORS,
};

enum {
    TEXT_BYTES_MAX = 16384 /* Well over any path that can be opened. */
};

/* Where to write it. `path` has room for TEXT_BYTES_MAX. */
void output_path(char *path, const struct description *description, enum output output,
                 const char *home);

/* Whether all that was kept has now gone to the submit host. */
bool output_deliver(const struct description *description);

/* Sends the standard output's file through the stream. */
_Noreturn void output_serve(const struct description *description, const char *home);
