/* The checks that making and changing a reservation share. */
#pragma once

#include "sched/model/call.h"
#include "sched/rules/reservation/task_supply.h"

/* Of what came over the wire. */
bool check_acl(const Waka__Acl *acl, GError **error);
bool check_timing(const Waka__Timing *timing, GError **error);

/* Only the configuration changes a standing reservation. */
bool check_not_standing(const Waka__Reservation *reservation, GError **error);

/* Refuses one that is in the past or ends before it starts. */
bool check_window(const struct call *call, const Waka__Window *window, GError **error);

/* NULL on failure. It lives in the call's arena. */
const struct hostlist *check_hosts(const struct call *call, const char *text, GError **error);

/* Says what the reservation lies on top of, if anything. */
void check_overlap(struct call *call, const Waka__Reservation *reservation);

/* What keeps its shares from being free throughout its window, in words, or "". */
const char *check_obstacles(const struct call *call, const Waka__Reservation *reservation,
                            unsigned avoidance);
