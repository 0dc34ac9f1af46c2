/* Starting the tasks of a step on one node, each with its streams, variables and processors. */
#pragma once

#include "cmd/waka-step/layout.h"
#include "cmd/waka-step/task_output.h"
#include "proto/error.h"

struct step_task {
    unsigned rank;
    pid_t pid;    /* 0 unless it is running. */
    int input_fd; /* -1 unless it takes input from the client. */
    bool has_terminal;
    struct task_output outputs[2];

    size_t unwritten; /* The end of the input so far, which it has yet to take. */
    uint64_t peak_kb;
};

/* Fills in a task for each local rank. If it fails, some may be running. */
bool task_start_all(const struct step_layout *layout, struct channel *above,
                    struct step_task *tasks, GError **error);
