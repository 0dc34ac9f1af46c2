/* A scenario file, parsed. docs/admin/simulator.md describes the language.
 *
 * All of a scenario lives in the arena that it was parsed into. Times are instants, not offsets. */
#pragma once

#include <stdbool.h>

#include "proto/arena.h"
#include "sched/text/moment.h"
#include "waka.pb-c.h"

#define SCENARIO_BYTES_MAX (16u << 20)
#define SCENARIO_CONFIG "waka.cfg"

enum expectation_kind {
    /* About the command above. */
    EXPECT_OUTPUT,
    EXPECT_REFUSED,
    /* Checked when their time comes. */
    EXPECT_RESERVATION_STARTS,
    EXPECT_RESERVATION_HOLDS,
    /* Checked at the end. */
    EXPECT_JOB_STARTS,
    EXPECT_JOB_RESTARTS,
    EXPECT_JOB_ENDS,
    EXPECT_JOB_ON,
    EXPECT_JOB_NEVER_STARTS,
    EXPECT_PREEMPTIONS,
};

struct expectation {
    enum expectation_kind kind;
    unsigned line;
    int64_t time_s;
    const char *text; /* What is printed, or the reservation's name. */
    char **jobs;
    char **hosts; /* NULL where only their `count` is given. */
    uint64_t count;
};

enum step_kind {
    STEP_COMMAND,
    STEP_NODES,
    STEP_DOWN,
    STEP_UP,
    STEP_FAILOVER,
    STEP_RESTART,
    STEP_BACKUP,
    STEP_RESTORE,
};

struct step {
    enum step_kind kind;
    unsigned line;
    int64_t time_s;

    char **hosts;
    Waka__Register *claim; /* What each new node's agent reports. */

    const char *user;
    char **words;
    uint64_t repeats; /* 0 if the command is not repeated, and `{}` stands for itself. */
    int64_t runs_s;   /* -1: the job's walltime. */
    GPtrArray *expectations;
};

struct scenario {
    struct moment start;
    int64_t last_s;          /* The latest time that any line names. */
    GHashTable *files;       /* Of GString, by scenario_path(). */
    GHashTable *groups;      /* By user: lists of names, the effective one first. */
    GPtrArray *steps;        /* In the order in which they happen, the set-up included. */
    GPtrArray *reservations; /* Expectations about them, by time. */
    GPtrArray *outcomes;     /* Expectations that are checked at the end. */
};

/* NULL, with an error that begins `NAME:LINE: `, for a line that cannot be read. */
struct scenario *scenario_parse(struct arena *arena, const char *name, GBytes *text,
                                GError **error);

/* The one spelling of a file's name, for the caller to free. */
char *scenario_path(const char *name);
