/* The checks that stop `config apply` without --force: a file that has no error, but looks like
 * an accident. It may come from a program with nobody watching, so a warning would not do. */
#pragma once

#include "sched/config/diagnostics.h"
#include "sched/model/model.h"

/* Of strings, which the array owns. `proposed` is the reading of `version`, with its advice. */
GPtrArray *config_objections(const struct model *model, const Waka__ConfigVersion *version,
                             const struct config *proposed);

/* Of Waka__ConfigLine: the wanted lines of `proposed` that `current` does not have anywhere. */
GPtrArray *config_changed_lines(const struct config *current, const struct config *proposed,
                                bool (*is_wanted)(const Waka__ConfigLine *));

/* Adds only those objections that a rollback could not make good: to deleting records sooner, and
 * to dropping a class that has jobs. */
void config_add_losses(GPtrArray *objections, const struct model *model,
                       const struct config *proposed);
