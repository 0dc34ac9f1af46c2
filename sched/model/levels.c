#include "sched/model/levels.h"

#include "sched/config/config.h"

enum level level_of_user(const struct model *model, const char *user)
{
    if (*user && g_str_equal(user, model->cluster->founder))
        return LEVEL_ADMIN1;
    if (config_lists_admin(model->config, 1, user))
        return LEVEL_ADMIN1;
    if (config_lists_admin(model->config, 2, user))
        return LEVEL_ADMIN2;
    return config_lists_admin(model->config, 3, user) ? LEVEL_ADMIN3 : LEVEL_USER;
}

enum level level_of_caller(const struct model *model, const Waka__Caller *caller)
{
    switch (caller->origin) {
    case ORIGIN(REPLICA_HOST):
        return g_str_equal(caller->user, "root") ? LEVEL_ADMIN1
                                                 : level_of_user(model, caller->user);
    case ORIGIN(AGENT_HOST):
        return config_is_admin_host(model->config, caller->host)
                   ? level_of_user(model, caller->user)
                   : LEVEL_USER;
    case ORIGIN(TOKEN):
        return level_of_user(model, caller->user);
    default:
        return LEVEL_USER;
    }
}

const char *level_name(enum level level)
{
    static const char *const names[] = {"no level", "ADMIN3", "ADMIN2", "ADMIN1"};
    return names[level];
}
