/* Lets other threads have things done on the event loop, which alone may touch the replica. */
#pragma once

#include <stdbool.h>
#include <uv.h>

struct loop_call;

struct loop_call *loop_call_new(uv_loop_t *loop);

/* From another thread: returns once `task` has run on the loop, or false if it never will. */
bool loop_call_run(struct loop_call *loop_call, void (*task)(void *data), void *data);

/* On the loop: refuses what waits, and all that comes later. Free it when no thread can call. */
void loop_call_close(struct loop_call *loop_call);
void loop_call_free(struct loop_call *loop_call);
