/* What a configuration would change, found by applying it to a copy of the model. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"
#include "sched/text/moment.h"

/* `version` must be sound. The result lives in the arena, and may point into `model`. */
Waka__ConfigPlan *config_rehearse(struct arena *arena, const struct model *model,
                                  struct moment moment, const Waka__ConfigVersion *version);
