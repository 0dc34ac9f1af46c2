/* A step's tasks on one node, from their start until nothing is left of them. */
#pragma once

#include "cmd/waka-step/task_start.h"

/* All zeros but for the first three is a node that has none. */
struct tasks {
    const struct step_layout *layout;
    struct channel *above;
    void (*ended)(unsigned rank, int exit_status);

    /* Private. */
    struct step_task *list;
    size_t count, running;
    int signal_fd;
    bool has_processes;
    int64_t sweep_at_ms, sweeps_end_ms;
    struct buffer input; /* What the slowest has yet to take. */
    bool input_has_ended, has_told_of_input;
    uint64_t input_bytes; /* So far. */
    Waka__StepUsage reaped;
};

/* If it fails, some may be running. */
bool tasks_start(struct tasks *tasks, GError **error);

/* To each task's process group. */
void tasks_signal(const struct tasks *tasks, int signal_number);

/* Every task gets a copy. An empty piece is the end. The next waits until they want it. */
void tasks_feed(struct tasks *tasks, const void *data, size_t size);
bool tasks_want_input(const struct tasks *tasks);

void tasks_resize_terminal(const struct tasks *tasks, const char *rows_and_columns);

/* For each turn. */
void tasks_prepare(struct tasks *tasks, struct turn *turn);

/* They have ended, what they left running has been killed, and their output has been put. */
bool tasks_are_done(const struct tasks *tasks);

/* So far. */
Waka__StepUsage tasks_usage(struct tasks *tasks);
