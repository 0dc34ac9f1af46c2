/* Lets other threads have things done on the event loop, which alone may touch the replica. */
#pragma once

#include <stdbool.h>
#include <uv.h>

struct porter;

struct porter *porter_new(uv_loop_t *loop);

/* From another thread: returns once `task` has run on the loop, or false if it never will. */
bool porter_run(struct porter *porter, void (*task)(void *data), void *data);

/* On the loop: refuses what waits, and all that comes later. Free it when no thread can call. */
void porter_close(struct porter *porter);
void porter_free(struct porter *porter);
