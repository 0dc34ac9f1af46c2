/* Removing nodes for good. A node's certificate is revoked in the same entry, so an agent that is
 * still running cannot register it again. */
#pragma once

#include "sched/model/call.h"

/* The rule for SERVICE_REMOVED. It warns of each reservation that is left short. */
bool removal_remove(struct call *call, const Waka__ChangeNodes *change, GError **error);
