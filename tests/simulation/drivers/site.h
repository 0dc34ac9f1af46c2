/* The site that a seed draws: its hardware, and a new configuration at each reload.
 *
 * Whatever is drawn, a job within the bounds here can run: no limit is below it, and standing
 * reservations leave room for it. So every job must finish. */
#pragma once

#include "tests/simulation/cluster/nodes.h"

#define SITE_USERS "ann", "bob", "cat"
#define SITE_FLOODER "loop"
#define SITE_ACCOUNTS "science", "chem", "bio"

struct simulated_site {
    struct hardware hardware;
    unsigned licences;
    unsigned job_nodes_max; /* With one licence, and all that those nodes have. */
    unsigned node_lost_s;
    bool has_accounts; /* Each user is in one. Its jobs finish once it has been granted enough. */
};

struct simulated_site site_draw(void);

/* The text, to be freed. */
char *site_draw_configuration(const struct simulated_site *site);
