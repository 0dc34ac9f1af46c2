/* From a RunOrder, which is one entry of the node's RunList, to what its supervisor is told: the
 * names of the output files, the PBS_* variables and the node file. */
#pragma once

#include "cmd/lib/daemon/settings.h"
#include "cmd/waka-agent/containment.h"
#include "cmd/waka-agent/devices.h"

/* Where a run is to start. */
struct launch_context {
    const char *cluster_name;
    const char *node_name;
    int64_t cluster_time_s; /* Now. */
    const struct agent_settings *settings;
    const struct containment *containment;
    bool vouches;             /* The node's certificate does, for any user. */
    GStrv prologue, epilogue; /* As from programs_find(). */
    bool prologue_is_shared;  /* It is the configuration's. */
    struct binding binding;
};

/* What the run has on that node. Never NULL. */
const Waka__Resources *launch_share(const Waka__RunOrder *order, const char *node_name);

/* The fields of cmd/waka-supervisor/protocol.h. `file_stem` is the absolute path of the run's files
 * in the spool, without a suffix; `program_folder` has the supervisor. */
GByteArray *launch_describe(const Waka__RunOrder *order,
                            const struct launch_context *launch_context, const char *file_stem,
                            const char *program_folder);

/* The fields for sending the file that `passage` names. */
GByteArray *launch_describe_output(const Waka__Passage *passage, const char *spool_path,
                                   bool may_be_root);
