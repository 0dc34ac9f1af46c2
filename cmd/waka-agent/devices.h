/* Which of the node's processors, GPUs and other devices each run has. The cluster only counts
 * them. The agent picks them, and records its choice (run_records.h) for the next agent. */
#pragma once

#include "cmd/waka-agent/hardware/hardware.h"
#include "cmd/waka-agent/spool.h"

struct devices;

/* It lasts until the run is released. Lists have commas between their items. */
struct binding {
    const char *processors; /* The kernel's numbers of threads. Empty: the run is not bound. */
    unsigned cores;         /* How many whole cores those are, or 0 if threads were counted. */
    const char *gpus;       /* Their numbers. */
    const char *devices;    /* As in HeldRun. */
    const char *closed_files;
    char **variables;      /* `NAME=value` entries, and then NULL. */
    char **hook_variables; /* The same for a process to which no device is closed. */
};

/* Borrows both. `closes_files` says whether the kernel can close device files to a run. */
struct devices *devices_new(const struct hardware *hardware, const struct agent_settings *settings,
                            bool closes_files);
void devices_free(struct devices *devices);

/* Fails, and takes nothing, if too few devices are free. Processors are shared instead. */
bool devices_take(struct devices *devices, const Waka__RunOrder *order,
                  const Waka__Resources *share, struct binding *binding, GError **error);
/* For a run that an earlier agent started. */
void devices_adopt(struct devices *devices, const Waka__HeldRun *held);

/* Adds the use of the run's GPUs to its sample. */
void devices_measure(struct devices *devices, Waka__RunSample *sample);

/* A suspended run's processors are given to others, but only once none is free. */
void devices_suspend(struct devices *devices, struct run_id run);
/* Returns the processors that it is to go on with, which are others if its own have been taken; or
 * NULL if it was not suspended. */
const char *devices_resume(struct devices *devices, struct run_id run);
void devices_release(struct devices *devices, struct run_id run);
