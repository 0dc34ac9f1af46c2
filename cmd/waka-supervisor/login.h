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
    const char *temporary; /* The run's folder. */
};

/* `words` is the interpreter, perhaps its argument, the script at `script_index`, and the script's
 * arguments, then NULL. Changes the environment and standard input, and returns the words to
 * execute instead; or NULL, with errno set. */
char **login_prepare(const struct login *login, char **words, size_t script_index);

/* Whether a login was prepared in that folder, and has not reached its script. */
bool login_is_unfinished(const char *temporary);
