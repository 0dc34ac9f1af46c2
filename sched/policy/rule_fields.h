/* What a submit rule can say about a job: whether one condition holds, and giving one default.
 *
 * The fields are the simple ones of the table of job fields (sched/model/job_fields.h), by their
 * names less any `_s`, and a few that are worked out, such as `gpus`. So a new field of a job is
 * one of the rules' too. */
#pragma once

#include "sched/config/submit_rule.h"
#include "sched/model/call.h"

/* Whether the field exists, and the values and the comparison suit it. The functions below take
 * any other condition to be false, and any other default to be none. */
bool rule_fields_check_condition(const struct submit_term *condition, GError **error);
bool rule_fields_check_default(const struct submit_term *term, GError **error);

/* `NONE` is tested on `asked`, the job before any default; all else on `spec`. */
bool rule_fields_test(const struct config *config, const struct submit_term *condition,
                      const Waka__JobSpec *spec, const Waka__JobSpec *asked);

/* False if the job has a value already. `spec` is the caller's shallow copy. */
bool rule_fields_give_default(const struct call *call, const struct submit_term *term,
                              Waka__JobSpec *spec);
