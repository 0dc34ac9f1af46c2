/* Which account a job gets, and whether its owner may have that.
 *
 * Once any account has members, every job needs an account that its owner belongs to, by name or
 * through any of the owner's groups. Until then a job may name any account, or none. Either way an
 * account that is disabled or has ended takes no job. */
#pragma once

#include "sched/config/accounts.h"
#include "sched/model/call.h"

/* Format 1 keeps only one of a job's groups, so it cannot tell who is a member. */
static inline bool membership_is_enforced(const struct model *model)
{
    return model->config->accounts->has_members && model_has_format(model, 2);
}

/* The end of the last day of it or of an account above it; or NEVER_S. */
int64_t membership_ends_s(const struct model *model, const struct account *account);

/* Why it takes no jobs, or will take none after that day, to free; NULL if it is open for good. */
char *membership_closure_text(const struct account *account);

bool membership_is_closed(const struct model *model, const struct account *account, int64_t now_s);

/* For a job that names none: the first ADEF of its owner and groups that it may have, or else the
 * owner's only account, or else "". */
const char *membership_default(const struct model *model, const Waka__JobSpec *spec, int64_t now_s);

/* Why the job's owner may not have its account, to free; or NULL. Closing is another matter. */
char *membership_refusal(const struct model *model, const Waka__JobSpec *spec);

/* Gives the job its default account if it names none, and makes both checks. */
bool membership_settle(struct call *call, Waka__JobSpec *spec, GError **error);

/* REQUIREDACCOUNTLIST of the job's class or QOS. */
bool membership_check_required(const struct config *config, const Waka__JobSpec *spec,
                               enum credential_kind kind, GError **error);
