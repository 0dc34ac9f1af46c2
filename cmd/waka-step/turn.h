/* One turn of a loop: everything says what it waits for, and is called back if that comes.
 *
 * Nothing lasts from one turn to the next, so there is nothing to take back. What has asked must
 * stay in memory until the turn is over. */
#pragma once

#include <glib.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER_MS INT64_MAX

struct turn {
    GArray *descriptors, *callbacks;
    int64_t ends_ms;
};

int64_t turn_now_ms(void);

struct turn turn_begin(void);

/* Does nothing if `fd` is -1. */
void turn_watch(struct turn *turn, int fd, short events, void (*ready)(void *data), void *data);

/* Whether that time has come. If not, the turn ends by then. */
bool turn_is_due(struct turn *turn, int64_t time_ms);

/* Waits and calls back, for the sources of `context` too, which may be NULL. */
void turn_finish(struct turn *turn, GMainContext *context);

/* Ends it without waiting. */
void turn_drop(struct turn *turn);
