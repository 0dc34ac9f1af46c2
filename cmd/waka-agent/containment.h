/* The cgroup in which this node's runs get their own, and what the kernel will enforce there. */
#pragma once

#include "cmd/lib/daemon/settings.h"
#include "cmd/waka-agent/spool.h"

struct containment {
    char *cgroup;           /* NULL if there is none. */
    uint32_t enforced;      /* Bits of proto/base/enforced.h. */
    char *private_folders;  /* With commas between. */
    uint64_t processes_max; /* For all runs together. */
    GPtrArray *dying;       /* The paths of runs' cgroups that were not empty when last tried. */
};

/* The machine's, less what is kept for the agent and the system. */
uint64_t containment_memory_for_jobs_mb(void);

/* Never fails: the log says what cannot be enforced, and why. */
struct containment *containment_new(const struct agent_settings *settings, const char *node_name);
void containment_free(struct containment *containment);

/* How many processes and threads a run of so many processors may have. */
uint64_t containment_processes_max(const struct containment *containment, uint32_t procs);

/* Kills what is left of a run whose supervisor has gone. */
void containment_end_run(struct containment *containment, struct run_id run);

/* Kills what is left of every run that is not in the spool. */
void containment_end_unrecorded(struct containment *containment, const struct spool *spool);
