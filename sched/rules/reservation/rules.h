/* The rules that make, change and list reservations. rules.c has their table. */
#pragma once

#include "sched/rules/dispatch.h"
#include "sched/rules/reservation/task_supply.h"

bool reservation_create(struct call *call, GError **error);
bool reservation_modify(struct call *call, GError **error);
bool reservation_list(struct call *call, GError **error);

/* It points into the model and the call's arena. */
Waka__ReservationView *reservation_view(const struct call *call,
                                        const Waka__Reservation *reservation);
