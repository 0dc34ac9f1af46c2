/* How a submission gives a job its umask: as two entries of its environment, in octal.
 *
 * Replicas of every version store an environment and pass it on whole, so the umask also holds
 * during an upgrade. */
#pragma once

/* For the job's processes. */
#define JOB_UMASK_VARIABLE "WAKA_UMASK"
/* For its output and error files. */
#define JOB_OUTPUT_UMASK_VARIABLE "WAKA_OUTPUT_UMASK"

enum {
    JOB_UMASK_PRIVATE = 0077, /* In place of one that is missing or malformed. */
    JOB_UMASK_MAX = 0777,
};
