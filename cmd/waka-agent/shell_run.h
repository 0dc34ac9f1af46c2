/* Runs a program in the background, and takes one line as its result. The agent does not wait for
 * its children, so a line of shell has to turn the exit status into words. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <uv.h>

/* `line` is valid UTF-8, and empty if the script printed nothing. */
typedef void shell_run_callback(void *data, const char *line);

/* All zeros while nothing runs. */
struct shell_run {
    int output_fd;
    struct fd_poll *output;
    shell_run_callback *done;
    void *data;
};

/* The script has the program's words as "$0" "$@". */
bool shell_run_start(struct shell_run *run, uv_loop_t *loop, const char *script, GStrv words,
                     shell_run_callback *done, void *data, GError **error);

/* The program, if there is one, runs on, but `done` is not called. */
void shell_run_abandon(struct shell_run *run);
