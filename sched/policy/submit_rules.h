/* Applying the site's submit rules (SUBMITCFG) to a job that is submitted or altered.
 *
 *     asked = the job as its owner gave it
 *     submit_rules_give_defaults()    rules with defaults, in order, each seeing those before it
 *     policy_admit()                  the class's defaults, routes and limits
 *     submit_rules_judge()            rules that refuse or warn
 *
 * So a rule that refuses sees the job as it would be stored, and no default or route gets round it.
 *
 * `old` is NULL for a new job. For one that is altered it is the job as it was, and a rule that it
 * matched already counts only if the job asks for more. So a job from before a rule can still be
 * renamed or shortened. */
#pragma once

#include "sched/model/call.h"

/* `spec` is the caller's shallow copy, with its owner set. */
void submit_rules_give_defaults(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old);

/* Fails with the message of the first rule that refuses the job. */
bool submit_rules_judge(struct call *call, const Waka__JobSpec *spec, const Waka__JobSpec *asked,
                        const Waka__JobSpec *old, GError **error);
