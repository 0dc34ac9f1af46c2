/* The rules of the reservation noun, and what they share. */
#pragma once

#include "sched/rules/dispatch.h"
#include "sched/rules/reservation/task_supply.h"

bool reservation_create(struct call *call, GError **error);
bool reservation_modify(struct call *call, GError **error);
bool reservation_list(struct call *call, GError **error);

/* It points into the model and the call's arena. */
Waka__ReservationView *reservation_view(const struct call *call,
                                        const Waka__Reservation *reservation);

/* Checks of what came over the wire. */
bool check_acl(const Waka__Acl *acl, GError **error);
bool check_timing(const Waka__Timing *timing, GError **error);

/* Only the configuration changes a standing reservation. */
bool check_not_standing(const Waka__Reservation *reservation, GError **error);

/* Refuses one that is in the past or ends before it starts. */
bool check_window(const struct call *call, const Waka__Window *window, GError **error);

/* NULL on failure. It lives in the call's arena. */
const struct hostlist *parse_hosts(const struct call *call, const char *text, GError **error);

/* What an administrative reservation may not be placed on, unless its flags say otherwise. */
unsigned usual_avoidance(const Waka__Reservation *reservation);

/* Says what the reservation lies on top of, if anything. */
void warn_of_overlap(struct call *call, const Waka__Reservation *reservation);

/* What keeps its shares from being free throughout its window, in words, or "". */
const char *obstacles_to(const struct call *call, const Waka__Reservation *reservation,
                         unsigned avoidance);

static inline struct span span_of(const Waka__Window *window)
{
    return (struct span){window->start_s, window->end_s ?: NEVER_S};
}

/* For a caller who is no administrator. The first refuses what no allowance covers, before any
 * placing, and fills in the owner and the ACL; the second charges what was placed to one. */
bool allowance_admit(const struct call *call, Waka__Reservation *reservation, GError **error);
bool allowance_charge(const struct call *call, Waka__Reservation *reservation, GError **error);
