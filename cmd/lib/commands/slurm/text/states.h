/* A job's state, and how it ended, in Slurm's words. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "sched/model/job.h"

/* In the order in which squeue lists them. */
enum slurm_state {
    SLURM_COMPLETING,
    SLURM_PENDING,
    SLURM_RUNNING,
    SLURM_SUSPENDED,
    SLURM_COMPLETED,
    SLURM_CANCELLED,
    SLURM_FAILED,
    SLURM_TIMEOUT,
    SLURM_NODE_FAIL,
    SLURM_PREEMPTED,
    SLURM_OUT_OF_MEMORY,
    SLURM_REQUEUED, /* Only of a past run. */
    SLURM_STATES
};

/* In a set of states, each is the bit of its number. */
#define SLURM_ALL_STATES ((1U << SLURM_STATES) - 1)
#define SLURM_UNFINISHED_STATES ((1U << SLURM_COMPLETED) - 1)

enum slurm_state slurm_state_in_phase(enum job_phase phase, Waka__Outcome outcome);
enum slurm_state slurm_job_state(const Waka__JobStatus *status);
enum slurm_state slurm_run_state(const Waka__PastRun *run);

const char *slurm_state_name(enum slurm_state state); /* PENDING */
const char *slurm_state_code(enum slurm_state state); /* PD */

/* Names and codes in any case with commas between, or `all`. One that no job has here, such as
 * CONFIGURING, is accepted and adds nothing. */
bool slurm_states_parse(const char *text, unsigned *states, GError **error);

/* `CODE:SIGNAL`, for a run that ended so. */
const char *slurm_exit_code(struct arena *arena, int exit_status);
