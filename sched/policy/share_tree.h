/* Fairshare by the tree: a rank from 0 to 100 for each user within each account.
 *
 * The whole range is divided among the accounts at the top, and each one's part among those below
 * it. Siblings go by usage over shares, the lowest first, and equal ones have the same part. A part
 * is as wide as the number of accounts that it stands for. The users of an account count together
 * as one more sibling of the accounts below it, and within their part go by usage over shares too.
 *
 * Example. science (SHARES=3, used 60) has bio (used 10) and chem (used 50); arts has 1 share and
 * used 40. Of the five parts, the first is for jobs in no account.
 *
 *     no account 100-80   science 80-20, since 60/3 < 40/1   arts 20-0
 *                           its own users 80-60   bio 60-40   chem 40-20
 *
 * So everybody in chem ranks above everybody in arts. All of it is as of policy_begin(). */
#pragma once

#include "sched/policy/job_policy.h"

/* `account` is NULL for jobs in none that the configuration has. */
double share_tree_rank(struct policy *policy, const struct account *account,
                       struct credential *member);

/* One account, or one user within an account, beside its siblings. */
struct share_standing {
    int64_t shares;
    double usage;
    double shares_percent, usage_percent;
    double rank; /* Of an account: the highest within it. */
};

struct share_standing share_tree_standing(struct policy *policy, const struct account *account);

/* A user's siblings are not known here, so `shares_percent` is 0, and `usage_percent` is of all the
 * users of that account. */
struct share_standing share_tree_member_standing(struct policy *policy,
                                                 const struct account *account,
                                                 struct credential *member);

/* The highest level at which such a job has had more than its share, in words to free; or NULL. */
char *share_tree_explain(const struct job_policy *job_policy);
