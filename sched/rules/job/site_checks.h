/* The site's own last word on a job that policy has admitted: its submit rules, and the answer of
 * its filter program. Every rule that makes or changes a job's description ends with this, before
 * it writes anything.
 *
 * A rule cannot run a program. So for a site that has one, the request is evaluated twice:
 *
 *     the prepare stage    rules_preview(), with an empty verdict as `prepared`. The check here
 *                          puts the job in it, and fails. The program is shown that job.
 *     the leader           evaluates it as usual, with the answer in the verdict. The check takes
 *                          the answer, if the job has come out the same. */
#pragma once

#include "sched/model/call.h"

struct filter_verdict {
    bool is_answered;
    /* Messages, set by the preview unless it refuses the job. `old` is NULL for a new job. */
    const Waka__JobSpec *spec, *old;
    const Waka__JobSpec *largest; /* `spec` with the most that it could get. */
    uint64_t id;                  /* Of a job that is altered. */

    GError *refusal;     /* Or NULL. */
    GPtrArray *warnings; /* Of strings. */
};

struct filter_verdict *filter_verdict_new(void);
void filter_verdict_free(struct filter_verdict *verdict);

/* `asked` is the job before any default, and `job` the one that is altered, or NULL. For an
 * alteration that an administrator forces, a refusal is only a warning. */
bool site_checks_pass(struct call *call, const Waka__JobSpec *spec, const Waka__JobSpec *asked,
                      const struct job *job, GError **error);
