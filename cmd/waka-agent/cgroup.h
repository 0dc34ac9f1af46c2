/* Checks whether the agent can use a cgroup to limit jobs' memory, and prepares it. */
#pragma once

/* Makes `directory`, which may be NULL, ready to hold a cgroup for each run and returns it; or NULL
 * if memory has to be measured instead. The log says which, and why. */
const char *cgroup_prepare(const char *directory);
