/* Which QOS and partitions a job's credentials give it: QLIST and QDEF, PLIST and PDEF. */
#pragma once

#include "proto/arena.h"
#include "sched/config/config.h"

/* Both lists end with NULL, and are in the arena or the configuration. */
struct access {
    const char *const *names; /* The default first. NULL: any. */
    const char *preferred;    /* NULL: there is no default. */
};

/* `names` are the job's credentials, by kind. A job's QOS has no say in which it may have. */
struct access access_to_qos(struct arena *arena, const struct config *config,
                            const char *const *names);
struct access access_to_partitions(struct arena *arena, const struct config *config,
                                   const char *const *names);

bool access_allows(struct access access, const char *name);
