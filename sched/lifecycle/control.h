/* Holding, releasing, stopping and cancelling one job. */
#pragma once

#include "sched/model/draft.h"

/* Orders a running or suspended job to end. Copies `stop`. */
void job_stop(struct draft *draft, const struct job *job, Waka__Stop stop, const char *note);

/* From SIGTERM to SIGKILL, if it is stopped now: what it asked for, but not past its walltime. */
int64_t job_kill_delay_s(const struct draft *draft, const struct job *job);

/* Ends a job in any unfinished state but that of an array. A `grace_s` of 0 means its own delay. */
void job_cancel(struct draft *draft, const struct job *job, int64_t grace_s, const char *note);

/* A release also ends a deferral. */
void job_hold(struct draft *draft, const struct job *job, uint32_t holds);
void job_release(struct draft *draft, const struct job *job, uint32_t holds);
