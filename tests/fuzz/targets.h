/* Each target gives any bytes to one parser, and to what first uses the result. It aborts if it
 * finds that something which must hold does not. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

typedef void fuzz_function(GBytes *input);

struct target {
    const char *name; /* Also that of its folder in corpus/. */
    fuzz_function *run;
    /* If the input is such a message, it is also mutated field by field. */
    const ProtobufCMessageDescriptor *message;
};

/* Ends with a row of zeros. */
extern const struct target targets[];

fuzz_function fuzz_frames, fuzz_requests, fuzz_snapshots, fuzz_backups;
fuzz_function fuzz_config, fuzz_hostlists, fuzz_quotas, fuzz_traces;
fuzz_function fuzz_commands, fuzz_directives, fuzz_scenarios, fuzz_slurm, fuzz_torque;
