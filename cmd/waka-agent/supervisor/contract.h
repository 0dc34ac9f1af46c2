/* What passes between the agent and a run's supervisor.
 *
 * A supervisor outlives its agent, and so meets later versions of it: add to these formats, but
 * change nothing in them. The supervisor is started as `waka-supervisor JOB.ATTEMPT`, with the
 * descriptors below. */
#pragma once

#include <stdint.h>

enum {
    DESCRIPTION_FD = 0, /* A file of fields. Arguments would show them to every user. */
    CONTROL_FD = 3,     /* The run's FIFO. It has a reader exactly while the supervisor lives. */
    SPOOL_FD = 4,
};

/* A run's files in the spool are named JOB.ATTEMPT and one of these. */
#define CONTROL_SUFFIX ".run"
#define RESULT_SUFFIX ".result"
#define SCRIPT_SUFFIX ".script"
#define NODES_SUFFIX ".nodes"

/* Numbers are in decimal. Relative paths start from the owner's home. */
enum field {
    FIELD_USER,
    FIELD_GROUP,
    FIELD_LIMIT_S, /* 0: none. */
    FIELD_KILL_DELAY_S,
    FIELD_SCRIPT,
    FIELD_SCRIPT_PATH,
    FIELD_NODES,
    FIELD_NODES_PATH,
    FIELD_SHELL,
    FIELD_ARGUMENTS,   /* Each ended by a NUL. */
    FIELD_ENVIRONMENT, /* Likewise. Of two with one name, the later counts. */
    FIELD_START_DIRECTORY,
    FIELD_OUTPUT_PATH,
    FIELD_OUTPUT_NAME, /* The file's name, should the path be a directory. */
    FIELD_ERROR_PATH,  /* Empty: the same file as the output. */
    FIELD_ERROR_NAME,
    FIELD_OUTPUT_SUFFIX, /* Added to a path that is not a directory. */
    FIELD_ERROR_SUFFIX,
    FIELD_APPEND, /* Not empty: keep what the files hold. */
    FIELD_COUNT
};

/* Followed by `size` bytes and a NUL. A field that is left out is empty. */
struct field_header {
    uint32_t field;
    uint32_t size;
};

enum control_verb {
    CONTROL_STOP,
    CONTROL_SUSPEND,
    CONTROL_RESUME,
    CONTROL_ABANDON, /* As a stop, but the run counts as lost with its node. */
    CONTROL_SIGNAL,
};

#define CONTROL_SIGNAL_BITS 8

/* One write to the FIFO. Repeating it is harmless. */
struct control {
    uint32_t verb;
    union {
        uint32_t grace_s; /* From SIGTERM to SIGKILL. With 0 there is no SIGTERM. */
        uint32_t signal;  /* Its sequence, and in the low CONTROL_SIGNAL_BITS its number. */
    };
};

/* Tells a result from what a power cut leaves of one. */
#define RESULT_MAGIC UINT64_C(0x3173657261616b77)

/* The result file, written once the last of the job's processes is gone. */
struct result {
    uint64_t magic;
    uint64_t cpu_ms;
    uint64_t memory_peak_kb;
    uint64_t wall_ms;
    int32_t exit_status; /* See sched/nodes/exit_status.h. */
    uint32_t stopped;    /* CONTROL_STOP is what ended it. */
    char note[472];
};
