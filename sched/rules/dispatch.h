/* Turning a request into a reply and changes to a draft.
 *
 * Each noun of the protocol has a table of rules, one to a verb, in its own folder. This module
 * finds the rule, checks the caller's level, runs it, and takes back its changes if it fails. */
#pragma once

#include "sched/model/call.h"

enum rule_kind {
    RULE_READ,
    RULE_WRITE,    /* Needs a request id. Its reply is stored, and repeated to a retry. */
    RULE_AGENT,    /* An agent's, about its own node. Doing it twice must be harmless. */
    RULE_QUESTION, /* Runs off the event loop, with a planner and without a draft. */
    RULE_REPORT, /* A read that grows with the site or the queue. Likewise, but needs no planner. */
};

struct rule {
    unsigned verb;      /* The case of the noun's oneof. */
    const char *action; /* Completes "... needs ADMIN2", such as "making a reservation". */
    enum rule_kind kind;
    enum level level;
    bool (*run)(struct call *call, GError **error);
};

/* Each ends with a row of zeros. */
extern const struct rule job_rules[], node_rules[], reservation_rules[], config_rules[],
    queue_rules[], policy_rules[], cluster_rules[], recovery_rules[], history_rules[],
    integrity_rules[], trust_rules[], account_rules[], licence_rules[];

/* The case of the request's noun's oneof; 0 if this version does not know it. */
unsigned verb_of(const Waka__Request *request);

/* NULL for a verb that this version does not know, or that cmd/wakad/dispatch.c answers itself. */
const struct rule *rule_of(const Waka__Request *request);

/* These return a reply to unref (proto/message.h), a refusal included. Its tag and index are 0. */
const Waka__Reply *rules_evaluate(struct draft *draft, const Waka__Caller *caller,
                                  const Waka__Request *request);
const Waka__Reply *rules_answer(struct planner *planner, struct moment moment,
                                const Waka__Caller *caller, const Waka__Request *request);
/* Without a draft, for a prepare stage whose `prepared` stops the rule before it writes. */
const Waka__Reply *rules_preview(const struct model *model, struct moment moment,
                                 const Waka__Caller *caller, const Waka__Request *request,
                                 void *prepared);
