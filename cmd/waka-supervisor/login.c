/* A login shell reads the profile, puts back what is the job's own, and becomes the interpreter:
 *
 *     /bin/bash -l -c 'umask 0077; cd /home/ann || exit; ...; exec /bin/bash "$0" "$@"' SCRIPT ARGS
 *
 * So the script has the same process as without a profile. The umask is put back because it is a
 * promise of privacy, and PATH because Debian's /etc/profile starts it afresh. The profile's
 * functions, such as `module`, must reach the script: bash can export them, and another shell that
 * is itself the interpreter reads the script with `.`. */
#include "cmd/waka-supervisor/login.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN_SHELL "/bin/sh"

/* csh is a login shell only with no other argument, so it is told which files to read. */
#define CSH_LOGIN                                                                                  \
    "if (-r /etc/csh.login) source /etc/csh.login\n"                                               \
    "if (-r ~/.login) source ~/.login\n"                                                           \
    "exec " PLAIN_SHELL " -c 'eval \"$" COMMAND_VARIABLE "\"' $argv:q"
/* How the rest of the work passes through csh, whose quoting cannot hold all text. */
#define COMMAND_VARIABLE "WAKA_LOGIN_COMMAND"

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

static char *command_text(const struct login *login, char **words, size_t script_index,
                          bool is_interpreter)
{
    char *command = NULL;
    size_t size;
    FILE *text = open_memstream(&command, &size);
    if (!text)
        return NULL;
    fprintf(text, "unset " COMMAND_VARIABLE "; umask %04o", (unsigned)login->umask);
    put_quoted(text, "; cd ", login->directory);
    put_quoted(text, " || exit; case :$PATH: in *:", login->path);
    put_quoted(text, ":*) ;; *) export PATH=", login->path);
    fputs(":\"$PATH\" ;; esac; if [ -n \"${BASH-}\" ]; then export -f $(compgen -A function)",
          text);
    fputs(is_interpreter ? "; else . \"$0\"; exit; fi; exec" : "; fi; exec", text);
    for (size_t i = 0; i < script_index; i++)
        put_quoted(text, " ", words[i]);
    fputs(" \"$0\" \"$@\"", text);
    return fclose(text) == 0 ? command : NULL;
}

char **login_command(const struct login *login, char **words, size_t script_index)
{
    const char *shell = choose_shell(login, words[0]);
    bool is_interpreter =
        script_index == 1 && !is_csh(shell) && strcmp(basename(shell), basename(words[0])) == 0;
    size_t count = 0;
    while (words[script_index + count])
        count++;
    char *text = command_text(login, words, script_index, is_interpreter);
    char **command = text ? calloc(count + 5, sizeof *command) : NULL;
    if (!command || (is_csh(shell) && setenv(COMMAND_VARIABLE, text, true) != 0)) {
        free(text);
        free(command);
        return NULL;
    }
    size_t next = 0;
    command[next++] = (char *)shell;
    if (!is_csh(shell))
        command[next++] = "-l";
    command[next++] = "-c";
    command[next++] = is_csh(shell) ? CSH_LOGIN : text;
    memcpy(command + next, words + script_index, count * sizeof *words);
    return command;
}
