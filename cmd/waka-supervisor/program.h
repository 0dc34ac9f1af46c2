/* Runs another program and waits for it. It has the caller's privileges and none of the job's
 * environment, and is killed after five minutes. */
#pragma once

/* `words` ends with NULL. Returns an exit status as a job's is given; 127 if it cannot be run. */
int program_run(const char *const *words);
