/* The groups of a job's owner.
 *
 * A job runs with one group, but on most sites that is the user's own or `users`, and the groups
 * that policy names are supplementary. So all of them decide access: ACLs, classes, QLIST, PLIST
 * and quota sets. Use must be counted once, so one of them has the job under its limits, fairshare,
 * priority and flags. */
#pragma once

#include "sched/config/config.h"
#include "sched/model/call.h"

/* The job's own group is the first. */
static inline size_t group_count(const Waka__JobSpec *spec)
{
    return 1 + spec->n_other_groups;
}

static inline const char *group_at(const Waka__JobSpec *spec, size_t index)
{
    return index ? spec->other_groups[index - 1] : spec->group;
}

/* The one that the job counts against: the first that the configuration has such settings for. */
const char *counted_group(const struct config *config, const Waka__JobSpec *spec);

bool caller_is_in_group(const Waka__Caller *caller, const char *group);

/* If the caller owns the job, sets its other groups to the caller's. */
void groups_take(const struct call *call, Waka__JobSpec *spec);

/* Says where the policies of the groups disagree, and which was taken. */
void groups_warn(struct call *call, const Waka__JobSpec *spec, bool has_default_qos);

/* Format 1 has no place for the other groups. */
void groups_fit_format(const struct model *model, Waka__JobSpec *spec);
