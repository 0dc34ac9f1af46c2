/* Accounts as their users and administrators are shown them. */
#pragma once

#include "sched/model/call.h"

bool accounts_list(struct call *call, GError **error);

/* Makes the reply list these, with their allocations. `names` ends with NULL. */
void accounts_reply_with(struct call *call, const char *const *names);
