/* A job's output files: where they are, and getting them to their owner where the node does not
 * share their directory. Such files are kept in the spool until they have been delivered.
 *
 * Every caller has become the owner. */
#pragma once

#include <sys/types.h>

#include "cmd/waka-supervisor/run_spec.h"

enum output {
    OUTPUT_STANDARD,
    OUTPUT_ERRORS,
};

/* Opens the file for appending, having emptied it if it is to be replaced. What is new or emptied
 * loses the permissions in `mask`, which becomes the umask. Fails with -1 and errno. */
int output_open(const struct run_spec *spec, enum output output, const char *home, mode_t mask);

/* Adds `waka: job ID ended: REASON` to the file that has the job's errors, if it exists. */
void output_add_reason(const struct run_spec *spec, const char *home, const char *reason,
                       int exit_status);

/* Whether all that was kept has now gone to the submit host. */
bool output_deliver(const struct run_spec *spec);

/* Sends the standard output's file through the stream. */
_Noreturn void output_serve(const struct run_spec *spec, const char *home);
