#include "sched/config/config.h"
#include "sched/rules/rules.h"

const struct rule config_rules[] = {{0}};

struct config *config_of_version(const Waka__ConfigVersion *version)
{
    struct config *config = g_new(struct config, 1);
    *config = (struct config){.node_lost_s = 300, .kill_delay_s = 5, .keep_completed_s = 3600};
    return config;
}

void config_free(struct config *config)
{
    g_free(config);
}

const Waka__NodeProfile *config_profile_node(const struct config *config, const Waka__Node *node)
{
    Waka__Resources nothing = WAKA__RESOURCES__INIT;
    Waka__NodeProfile profile = WAKA__NODE_PROFILE__INIT;
    profile.capacity = node->resources ? node->resources : &nothing;
    profile.n_features = node->n_features;
    profile.features = node->features;
    profile.partition = "DEFAULT";
    return message_copy(&profile);
}

bool config_lists_admin(const struct config *config, int number, const char *user)
{
    return false;
}

bool config_is_admin_host(const struct config *config, const char *host)
{
    return false;
}
