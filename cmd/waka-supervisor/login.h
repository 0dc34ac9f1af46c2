/* Starting a job's script by way of a login shell, so that the owner's profile is read first. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct login {
    const char *owner_shell;
    bool shell_is_chosen; /* The job named its interpreter with -S. */
    /* What the job has, whatever the profile does. */
    mode_t umask;
    const char *directory, *path;
};

/* `words` is the interpreter, perhaps its argument, the script at `script_index`, and the script's
 * arguments, then NULL. Returns the words that run them after the profile, or NULL for lack of
 * memory. Nothing is freed, since the process execs next. */
char **login_command(const struct login *login, char **words, size_t script_index);
