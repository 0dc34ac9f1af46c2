/* What NODECFG says about one node. It belongs to the configuration that it came from. */
#pragma once

#include <stdint.h>

#include "job.pb-c.h"

/* The pseudo-node that cluster-wide tokens are on. It is not among the model's nodes. */
#define GLOBAL_NODE "GLOBAL"

/* The variables of PRIORITYF. */
enum node_term {
    NODE_TERM_FREE_PROCS,  /* APROCS */
    NODE_TERM_FREE_MEMORY, /* AMEM, in MB */
    NODE_TERM_PROCS,       /* CPROCS */
    NODE_TERM_MEMORY,      /* CMEM, in MB */
    NODE_TERM_JOBS,        /* JOBCOUNT */
    NODE_TERM_PRIORITY,
    NODE_TERM_SPEED,
    NODE_TERMS
};

struct node_formula {
    bool set; /* If not, a node's rank is its `priority`. */
    double weights[NODE_TERMS];
};

struct gres_list {
    size_t n_items;
    Waka__Gres **items;
};

/* In the order of POWERPOLICY's choices. */
enum power_policy {
    POWER_ON_DEMAND,
    POWER_ALWAYS_ON,
};

/* What a node's count of processors is of. */
enum proc_unit {
    PROC_UNIT_UNSET,
    PROC_UNIT_CORE,
    PROC_UNIT_THREAD,
};

struct node_settings {
    /* These are already in the node's profile. */
    int64_t procs, memory_mb;    /* 0: as the agent reports. */
    const char *const *features; /* NULL: as the agent reports. */
    struct gres_list gres;
    const char *partition;
    enum proc_unit proc_unit;

    int64_t priority;
    double speed;
    struct node_formula formula;
    Waka__NodeAccess access;
    /* 0: no limit. MAXPROC lowers the profile's capacity. */
    int64_t max_procs, max_jobs, max_jobs_per_user, max_procs_per_user;

    /* Each is NULL, or a program's name and its arguments, and ends with NULL. */
    const char *const *prologue, *const *epilogue, *const *health_check, *const *reboot_program;
    int64_t health_interval_s; /* 0: as the agent's settings say. */
    enum power_policy power_policy;
    int64_t idle_s; /* 0: as for the whole cluster. */
};
