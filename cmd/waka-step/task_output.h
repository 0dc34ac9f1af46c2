/* The output or the errors of one task, on their way from its pipe to a file or to the client. */
#pragma once

#include "cmd/waka-step/channel.h"

struct task_output {
    int fd; /* -1 after its end. */
    /* Where it goes: the file, unless that is -1. */
    int file_fd;
    struct channel *channel;
    enum packet_kind kind;
    char label[16];   /* Before each line. */
    bool keeps_lines; /* So that other tasks' output does not break into one. */

    /* Private. */
    struct buffer unfinished_line;
    bool is_in_line;
};

/* Passes on what the pipe has now, up to a bound. Returns whether it had anything. */
bool task_output_pump(struct task_output *output);

/* Passes on what was held back, and closes the pipe. */
void task_output_close(struct task_output *output);
