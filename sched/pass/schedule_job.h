/* One job's turn in a pass: it starts, preempts, is booked, or waits. */
#pragma once

#include "sched/pass/pass.h"

void schedule_job(struct pass *pass, struct sched_job *job);

/* Books the job at its earliest start. False if it has none. */
bool schedule_job_book(struct pass *pass, struct sched_job *job);

/* Notes that the job could not start, for the later jobs that compete with it. */
void schedule_job_note_blocked(struct pass *pass, struct sched_job *job);
