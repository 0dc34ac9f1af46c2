/* Who is an administrator, and where that counts. */
#pragma once

#include "sched/model/model.h"

/* Each level may do what those before it may. */
enum level {
    LEVEL_USER,
    LEVEL_ADMIN3,
    LEVEL_ADMIN2,
    LEVEL_ADMIN1
};

/* What the configuration grants, wherever the user may be. */
enum level level_of_user(const struct model *model, const char *user);

/* What counts for this request. Root on just any node is only a user. */
enum level level_of_caller(const struct model *model, const Waka__Caller *caller);

const char *level_name(enum level level);
