/* The signals that a step's client catches, to pass them on. They cut a blocked call short. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

/* Those that ask it to end are caught only `with_endings`. */
void step_signals_catch(bool with_endings);
void step_signals_release_endings(void);

/* What this process sends to every process of the job is not to reach the tasks twice. */
void step_signals_ignore_from(pid_t supervisor);

bool step_signal_is_ending(int number);

/* One that has come, or 0. */
int step_signals_take(void);

/* As poll(), but it returns at once if a signal has come. */
void step_signals_poll(struct pollfd *descriptors, size_t count);
