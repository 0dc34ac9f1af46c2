/* Giving back what was charged: an amount to an account, or all that one job cost. */
#pragma once

#include "sched/model/call.h"

bool accounts_refund(struct call *call, GError **error);
