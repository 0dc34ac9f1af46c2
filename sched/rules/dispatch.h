/* Turning a request into a reply and changes to a draft.
 *
 * Each noun of the protocol has a table of rules, one to a verb, in its own folder. This module
 * finds the rule, checks the caller's level, runs it, and takes back its changes if it fails. */
#pragma once

#include "proto/arena.h"
#include "proto/error.h"
#include "proto/message.h"
#include "sched/model/draft.h"

struct planner;

/* Each level may do what those before it may. */
enum level {
    LEVEL_USER,
    LEVEL_ADMIN3,
    LEVEL_ADMIN2,
    LEVEL_ADMIN1
};

enum rule_kind {
    RULE_READ,
    RULE_WRITE,    /* Needs a request id. Its reply is stored, and repeated to a retry. */
    RULE_AGENT,    /* An agent's, about its own node. Doing it twice must be harmless. */
    RULE_QUESTION, /* Runs off the event loop, with a planner and without a draft. */
    RULE_REPORT, /* A read that grows with the site or the queue. Likewise, but needs no planner. */
};

/* One request under evaluation. */
struct call {
    const Waka__Request *request;
    const Waka__Caller *caller;
    enum level level;
    const struct model *model;
    struct moment moment;
    struct draft *draft;
    struct planner *planner;

    /* The reply's noun is in place, so a rule need only say
     *     oneof_set(call->reply->job, list, page);
     * It may point into the model, the request and the arena. */
    Waka__Reply *reply;
    struct arena *arena;
};

struct rule {
    unsigned verb;      /* The case of the noun's oneof. */
    const char *action; /* Completes "... needs ADMIN2", such as "making a reservation". */
    enum rule_kind kind;
    enum level level;
    bool (*run)(struct call *call, GError **error);
};

static inline bool rule_is_off_loop(const struct rule *rule)
{
    return rule && (rule->kind == RULE_QUESTION || rule->kind == RULE_REPORT);
}

/* Each ends with a row of zeros. */
extern const struct rule job_rules[], node_rules[], reservation_rules[], config_rules[],
    queue_rules[], policy_rules[], cluster_rules[], recovery_rules[], history_rules[],
    integrity_rules[], trust_rules[];

/* NULL for a verb that this version does not know. */
const struct rule *rule_of(const Waka__Request *request);

/* Both return a reply to unref (proto/message.h), a refusal included. Its tag and index are 0. */
const Waka__Reply *rules_evaluate(struct draft *draft, const Waka__Caller *caller,
                                  const Waka__Request *request);
const Waka__Reply *rules_answer(struct planner *planner, struct moment moment,
                                const Waka__Caller *caller, const Waka__Request *request);

/* For rules whose level depends on what is asked. */
bool call_require(const struct call *call, enum level level, const char *action, GError **error);

/* Refuses `feature`, such as "revoking a replica", until an upgrade has been finalized. */
bool call_require_format(const struct call *call, uint32_t format, const char *feature,
                         GError **error);

void call_warn(struct call *call, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The job, if it exists and the caller owns it or has `level`. */
const struct job *call_own_job(const struct call *call, uint64_t id, enum level level,
                               const char *action, GError **error);
