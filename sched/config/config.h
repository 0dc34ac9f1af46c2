/* A site's policy, as parsed from its configuration. */
#pragma once

#include <stdbool.h>

#include "waka.pb-c.h"

struct config {
    const char *time_zone; /* NULL: the one in the cluster's record. */
    int64_t node_lost_s;
    int64_t max_overrun_s;
    int64_t kill_delay_s;
    int64_t keep_completed_s;
    bool allow_root_jobs;
};

/* Parses a version that was accepted when it was applied. NULL gives the defaults. */
struct config *config_of_version(const Waka__ConfigVersion *version);
void config_free(struct config *config);

/* Returns a message to unref. Its `capacity` is never NULL. */
const Waka__NodeProfile *config_profile_node(const struct config *config, const Waka__Node *node);

/* Whether ADMIN1, ADMIN2 or ADMIN3 names the user. */
bool config_lists_admin(const struct config *config, int number, const char *user);
bool config_is_admin_host(const struct config *config, const char *host);
