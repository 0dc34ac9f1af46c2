/* Runs another program and waits for it. It has the caller's privileges and none of the job's
 * environment, and is killed after five minutes. */
#pragma once

/* `words` ends with NULL. Returns an exit status as a job's is given; 127 if it cannot be run. */
int program_run(const char *const *words);

#define PROGRAM_PATH_VARIABLE "PATH=/usr/sbin:/usr/bin:/sbin:/bin"

/* The same with a whole environment, and with output and errors to `output_fd` unless it is -1. */
int program_run_with(const char *const *words, const char *const *environment, int output_fd);
