/* Reservations in words, for histories, refusals and listings. The caller frees the text. */
#pragma once

#include "sched/model/held_resources.h"

/* `from Mon Mar  1 12:00:00 to ...`, `always`, `Mon,Tue 08:00:00 to 17:00:00`. */
char *window_describe(const Waka__Window *window, GTimeZone *zone);

/* The same of a window that repeats. That of a week begins with `weekly`. */
char *window_describe_repeats(const Waka__Window *window, const char *weekly);

/* `n[1-4]`, `acusim:2`, both, or `nothing`. */
char *shares_describe(struct shares shares);

/* `the hosts n[1-4], the feature fast and the task PROCS: 2`. */
char *selection_describe(const Waka__Selection *selection);

/* What it holds, when and for whom. */
char *reservation_describe(const Waka__Reservation *reservation, const char *held, GTimeZone *zone);
