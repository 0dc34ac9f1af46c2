/* The run's step server, which is started for its first step, and the file of its steps' records,
 * which the agent reports from. */
#pragma once

#include "cmd/waka-supervisor/stages.h"
#include "cmd/waka-supervisor/step_orders.h"

/* Gives the server a copy of the stream, or tells the client why not. */
void steps_pass_stream(const struct run_context *context, int stream_fd);

/* To the tasks here of one step, or of EVERY_STEP. */
void steps_signal(int signal_number, uint32_t step);

/* The server takes no more steps, and exits after the last. Unless it is 0, the signal goes to
 * their tasks on other nodes, which hear of this end only once it is over. */
void steps_end(int signal_number);

/* What to poll for steps_take_records(), or -1. That returns whether any was added to the file. */
int steps_fd(void);
bool steps_take_records(const struct run_context *context);

/* JOB_IS_NOT_HELD, JOB_IS_HELD, or the exit status with which the hold has ended. */
int steps_hold(void);
