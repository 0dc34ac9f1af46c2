/* The hold of srun or salloc on an interactive job, which has no script and ends with it. */
#pragma once

#include "cmd/waka-step/turn.h"

struct job_hold {
    unsigned holders; /* Streams. One that asks for the job to be kept without it stays counted. */
    bool was_held, is_released;
    int64_t ends_ms; /* While it has none. */
};

void hold_begin(struct job_hold *hold);

/* A holder's stream was cut. It has a minute to come back. */
void hold_lose(struct job_hold *hold);

void hold_release(struct job_hold *hold, int exit_status);

/* For each turn. The minute does not run while the job has steps. */
void hold_prepare(struct job_hold *hold, struct turn *turn, bool has_steps);
