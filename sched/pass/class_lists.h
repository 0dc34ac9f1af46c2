/* Jobs that may start in any of several classes. Such a job stands in the queue once for each, at
 * the place that the class's tier and priority give it, and starts in the first where it fits.
 *
 * One of these is its *lead*: the first whose class is not stopped and has nodes that could run it.
 * Only the lead counts among the idle jobs, is booked or preempts. The others are *spare*. */
#pragma once

#include "sched/pass/pass.h"

/* Once the queue is in order. */
void class_lists_choose_leads(struct pass *pass);

/* For one that is to start, or is preempting: the job's others get no turn. */
void class_lists_settle(struct sched_job *job);

/* After the pass: the one whose verdict is the job's. It is `job` itself for most jobs. */
const struct sched_job *class_lists_speaker(const struct sched_job *job);
