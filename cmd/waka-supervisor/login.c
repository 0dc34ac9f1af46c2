/* A login shell reads the profile, puts back what is the job's own, and becomes the interpreter. It
 * is started as `bash -l -c 'eval "$WAKA_LOGIN_COMMAND"' SCRIPT`, where the command is like
 *
 *     exec </dev/null; umask 0077; cd /home/ann || exit; ...; exec /bin/bash SCRIPT "$@"
 *
 * So the script has the same process as without a profile. The umask is put back because it is a
 * promise of privacy, and PATH because Debian's /etc/profile starts it afresh. The profile's
 * functions, such as `module`, must reach the script: bash can export them, and another shell that
 * is itself the interpreter reads the script with `.`.
 *
 * Many profiles end by becoming another shell, as with `exec zsh`. That one would read its standard
 * input, find nothing, and succeed. So standard input has the command too. A shell that the profile
 * only calls finds it there as well, and must leave it to the job's own process.
 *
 * A profile may also exit, even with 0. So there is a marker file, which the command removes. */
#include "cmd/waka-supervisor/login.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLAIN_SHELL "/bin/sh"
#define COMMAND_VARIABLE "WAKA_LOGIN_COMMAND"
#define RUN_COMMAND "eval \"$" COMMAND_VARIABLE "\""
#define RUN_COMMAND_FROM_ANY_SHELL "exec " PLAIN_SHELL " -c '" RUN_COMMAND "'\n"

/* csh is a login shell only with no other argument, so it is told which files to read. */
#define CSH_LOGIN                                                                                  \
    "if (-r /etc/csh.login) source /etc/csh.login\n"                                               \
    "if (-r ~/.login) source ~/.login\n" RUN_COMMAND_FROM_ANY_SHELL

static const char *marker_path(const char *temporary)
{
    static char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/.waka-login", temporary);
    return path;
}

bool login_is_unfinished(const char *temporary)
{
    return *temporary && lstat(marker_path(temporary), &(struct stat){0}) == 0;
}

static bool is_among(const char *path, const char *const *names)
{
    for (; *names; names++)
        if (strcmp(basename(path), *names) == 0)
            return true;
    return false;
}

static bool is_csh(const char *path)
{
    return is_among(path, (const char *[]){"csh", "tcsh", NULL});
}

static bool is_shell(const char *path)
{
    return is_csh(path) ||
           is_among(path, (const char *[]){"sh", "bash", "dash", "ksh", "mksh", "zsh", NULL});
}

/* As in Torque it is the shell of -S, or else the owner's. An owner with no particular shell, such
 * as a service's account, has that of the script. */
static const char *choose_shell(const struct login *login, const char *interpreter)
{
    bool has_own = is_shell(login->owner_shell) && strcmp(basename(login->owner_shell), "sh") != 0;
    if (is_shell(interpreter) && (login->shell_is_chosen || !has_own))
        return interpreter;
    return has_own ? login->owner_shell : PLAIN_SHELL;
}

static void put_quoted(FILE *text, const char *before, const char *word)
{
    fprintf(text, "%s'", before);
    for (; *word; word++)
        fprintf(text, *word == '\'' ? "'\\''" : "%c", *word);
    fputc('\'', text);
}

static void put_settings(FILE *text, const struct login *login)
{
    char input[PATH_MAX] = {0};
    bool is_known = readlink("/proc/self/fd/0", input, sizeof input - 1) > 0;
    fprintf(text, "[ $$ = %d ] || exit; ", getpid());
    put_quoted(text, "unset " COMMAND_VARIABLE "; exec <", is_known ? input : "/dev/null");
    fprintf(text, "; umask %04o", (unsigned)login->umask);
    put_quoted(text, "; cd ", login->directory);
    put_quoted(text, " || exit; case :$PATH: in *:", login->path);
    put_quoted(text, ":*) ;; *) export PATH=", login->path);
    put_quoted(text, ":\"$PATH\" ;; esac; /bin/rm -f ", marker_path(login->temporary));
}

static void put_start(FILE *text, char **words, size_t script_index, bool is_interpreter)
{
    fputs("; set --", text);
    for (char **argument = words + script_index + 1; *argument; argument++)
        put_quoted(text, " ", *argument);
    fputs("; if [ -n \"${BASH-}\" ]; then export -f $(compgen -A function)", text);
    if (is_interpreter) {
        put_quoted(text, "; elif [ \"$0\" = ", words[script_index]);
        fputs(" ]; then . \"$0\"; exit", text);
    }
    fputs("; fi; exec", text);
    for (size_t i = 0; i <= script_index; i++)
        put_quoted(text, " ", words[i]);
    fputs(" \"$@\"", text);
}

static bool put_on_input(const char *line)
{
    int ends[2];
    return pipe(ends) == 0 && write(ends[1], line, strlen(line)) > 0 && close(ends[1]) == 0 &&
           dup2(ends[0], STDIN_FILENO) == STDIN_FILENO;
}

char **login_prepare(const struct login *login, char **words, size_t script_index)
{
    char *shell = (char *)choose_shell(login, words[0]), *command = NULL;
    size_t size;
    FILE *text = open_memstream(&command, &size);
    if (!text)
        return NULL;
    put_settings(text, login);
    put_start(text, words, script_index,
              script_index == 1 && strcmp(basename(shell), basename(words[0])) == 0);
    bool is_ready = fclose(text) == 0 && setenv(COMMAND_VARIABLE, command, true) == 0 &&
                    put_on_input(RUN_COMMAND_FROM_ANY_SHELL) &&
                    mknod(marker_path(login->temporary), S_IFREG, 0) == 0;
    free(command);

    static char *start[6];
    char *const of_sh[6] = {shell, "-l", "-c", (RUN_COMMAND), words[script_index]};
    char *const of_csh[6] = {shell, "-c", CSH_LOGIN};
    return is_ready ? memcpy(start, is_csh(shell) ? of_csh : of_sh, sizeof start) : NULL;
}
