/* Compares what a scenario expects of jobs and reservations with what happened. */
#pragma once

#include "cmd/lib/sim/play.h"

/* An expectation about a reservation, at its time, or about the whole run, at the end. */
void play_judge(struct play *play, const struct expectation *expectation);
