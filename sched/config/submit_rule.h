/* A submit rule, as SUBMITCFG gives it:
 *
 *     SUBMITCFG[long-gpu] IF="gpus>0 walltime>48:00:00" REFUSE="GPU jobs may run for two days"
 *
 * This layer knows no job, so it only splits conditions and defaults into their parts. What their
 * fields and values mean is in sched/policy/submit_rules.h. */
#pragma once

#include "sched/config/table.h"

enum {
    SUBMIT_RULES_MAX = 256,
    SUBMIT_TERMS_MAX = 16, /* A rule's conditions, and likewise its defaults. */
};

/* Bits: the outcomes of a comparison that satisfy a condition. */
enum term_comparison {
    COMPARES_LESS = 1,
    COMPARES_EQUAL = 2,
    COMPARES_GREATER = 4,
    COMPARES_UNEQUAL = COMPARES_LESS | COMPARES_GREATER,
};

/* A condition, such as `class!=gpu,test`, or a default, such as `DEFAULT.QOS=low`. */
struct submit_term {
    const char *field; /* In lower case. */
    const char *gres;  /* What is in brackets after it; or NULL. */
    enum term_comparison comparison;
    char **values; /* It ends with NULL. A default has one. */
    Waka__ConfigLine *line;
};

struct submit_terms {
    size_t n_items;
    struct submit_term **items;
};

struct submit_rule {
    const char *name;
    Waka__ConfigLine *line;         /* Its first. */
    struct submit_terms conditions; /* All must hold. */
    bool has_conditions;            /* It has an IF, which is ALL if there are none. */
    const char *refusal, *warning;  /* Or NULL. */
    struct submit_terms defaults;
};

extern const struct parameter submit_rule_attributes[];

/* It is made if there is none of that name. NULL if there can be none. */
struct submit_rule *submit_rule_open(struct config *config, const char *name,
                                     Waka__ConfigLine *line, GError **error);

/* Once all lines are read: checks that each rule is whole. */
void submit_rules_finish(struct config *config);
