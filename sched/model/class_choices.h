/* A job that may start in any of several classes. Its spec is the job as one of them admitted it,
 * and `classes` has what differs in each. */
#pragma once

#include "sched/model/job.h"

typedef Waka__ClassChoices__Choice ClassChoice;

/* Both borrow from their arguments. */
ClassChoice class_choice_of(const Waka__JobSpec *spec);
Waka__JobSpec job_in_class(const Waka__JobSpec *spec, const ClassChoice *choice);

/* NULL if the job has no such choice. */
const ClassChoice *class_choice_named(const Waka__JobSpec *spec, const char *queue);
