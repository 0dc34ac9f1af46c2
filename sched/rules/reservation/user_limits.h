/* Reservations that users book for themselves, within what RSVMAXCOUNT, RSVMAXPROC and
 * RSVMAXDURATION grant to them, to one of their groups, or to the account, class or QOS that a
 * reservation is for. */
#pragma once

#include "sched/model/call.h"

/* For a caller who is no administrator. The first refuses what no allowance covers, before any
 * placing, and fills in the owner and the ACL; the second charges what was placed to one. */
bool user_limits_admit(const struct call *call, Waka__Reservation *reservation, GError **error);
bool user_limits_charge(const struct call *call, Waka__Reservation *reservation, GError **error);
