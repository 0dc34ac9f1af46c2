/* The site's programs around a run. They have the caller's privileges and none of the job's
 * environment, and are killed after five minutes. */
#pragma once

#include "cmd/waka-supervisor/run_spec.h"

/* `words` ends with NULL. Returns an exit status as a job's is given; 127 if it cannot be run. */
int hook_run(const char *const *words);

/* Both give Torque's arguments, and return 0 if the site has no such program. */
int hook_prologue(const struct run_spec *spec);
int hook_epilogue(const struct run_spec *spec, const struct result *result);
