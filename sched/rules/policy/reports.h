/* The rules that show limits, priorities, associations and fairshare. */
#pragma once

#include "sched/rules/dispatch.h"

bool report_quota(struct call *call, GError **error);
bool report_priorities(struct call *call, GError **error);
bool report_associations(struct call *call, GError **error);
bool report_fairshare(struct call *call, GError **error);

/* Adds the tree to `reply`. `policy` has begun. */
void report_share_tree(struct arena *arena, struct policy *policy, Waka__Fairshare *reply);
