/* The text that a request would put in force, and its parse.
 *
 * A proposal holds all that it needs, so a server can have another thread parse it before the rule
 * runs, and hand it over as the draft's `prepared`. The rule parses for itself if there is none, or
 * if the text has changed since. */
#pragma once

#include "sched/model/call.h"

/* `request` is an apply, a plan, a rollback, a change or an edit of an account. The result points
 * into the arena, the request and the model. A rollback to a version that is not kept gives one
 * with no files. */
Waka__ConfigVersion config_proposed_version(struct arena *arena, const struct model *model,
                                            const Waka__ConfigRequest *request);

struct config_proposal *config_proposal_new(const struct model *model,
                                            const Waka__ConfigRequest *request);
void config_proposal_free(struct config_proposal *proposal);

/* The slow part, which may run on any thread. */
void config_proposal_parse(struct config_proposal *proposal);

/* For the rules: the parse of `version`, with its warnings; NULL if it has errors or is too large.
 */
struct config *config_proposal_read(const struct call *call, const Waka__ConfigVersion *version,
                                    GError **error);
