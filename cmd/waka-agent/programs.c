#include "cmd/waka-agent/programs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/idioms.h"

static bool check_executable(const char *path, GError **error)
{
    if (access(path, X_OK) != 0)
        return fail_errno(error, "cannot run %s", path);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fail(error, INVALID, "%s is not a file", path);
}

/* In a folder such as /tmp, others can add files but cannot replace ours. */
static bool check_protected(const char *path, bool may_be_sticky, GError **error)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return fail_errno(error, "cannot look at %s", path);
    if (file.st_uid != 0 && file.st_uid != geteuid())
        return fail(error, DENIED, "%s belongs to neither root nor the agent's user", path);
    return !(file.st_mode & (S_IWGRP | S_IWOTH)) || (may_be_sticky && file.st_mode & S_ISVTX) ||
           fail(error, DENIED, "%s is writable by its group or by others", path);
}

static bool check_all_protected(const char *path, GError **error)
{
    g_autofree char *above = g_strdup(path);
    for (unsigned depth = 0; *above; depth++) {
        if (!check_protected(above, depth > 1, error))
            return false;
        *strrchr(above, '/') = '\0';
    }
    return true;
}

static char *find_in_folders(GStrv folders, const char *name, GError **error)
{
    g_autofree char *base = g_path_get_basename(name);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, base, NULL);
        bool is_meant = g_str_equal(name, base) || g_str_equal(name, path);
        if (is_meant && g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    g_autofree char *list = g_strjoinv(", ", folders);
    return fail_null(error, NOT_FOUND, "%s is not in the node's hook_folders (%s)", name, list);
}

/* It may be a link, to a program elsewhere that is as well protected. */
static char *find_allowed(GStrv folders, const char *name, GError **error)
{
    g_autofree char *path = find_in_folders(folders, name, error);
    if (!path || !check_executable(path, error) || !check_all_protected(path, error))
        return NULL;
    g_autofree char *target = realpath(path, NULL);
    if (!target)
        set_errno_error(error, "cannot look at %s", path);
    return target && check_all_protected(target, error) ? g_steal_pointer(&path) : NULL;
}

GStrv programs_find(const struct programs *programs, enum site_hook hook, GError **error)
{
    static const Waka__NodePrograms none = WAKA__NODE_PROGRAMS__INIT;
    const Waka__NodePrograms *set = programs->configured ?: &none;
    const struct agent_settings *settings = programs->settings;
    const struct {
        const char *name, *own_path;
        char **words;
        size_t count;
    } sources[] =
        {
            [HOOK_PROLOGUE] = {"prologue", settings->prologue, set->prologue, set->n_prologue},
            [HOOK_EPILOGUE] = {"epilogue", settings->epilogue, set->epilogue, set->n_epilogue},
            [HOOK_HEALTH_CHECK] = {"health check", settings->health_check, set->health_check,
                                   set->n_health_check},
            [HOOK_REBOOT] = {"reboot program", NULL, set->reboot, set->n_reboot},
        },
      *source = &sources[hook];

    g_auto(GStrv) words = g_new0(char *, source->count + 2);
    if (source->count)
        words[0] = find_allowed(settings->hook_folders, source->words[0], error);
    else if (!source->own_path)
        return g_steal_pointer(&words);
    else if (check_executable(source->own_path, error))
        words[0] = g_strdup(source->own_path);
    if (!words[0]) {
        g_prefix_error(error, "the %s is wrong: ", source->name);
        return NULL;
    }
    for (size_t i = 1; i < source->count; i++)
        words[i] = g_strdup(source->words[i]);
    return g_steal_pointer(&words);
}

bool programs_check_interpreter(const char *path, GError **error)
{
    char head[256] = ""; /* The kernel reads no more. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return true; /* A binary need not be readable. */
    ssize_t length = read(descriptor, head, sizeof head - 1);
    close(descriptor);
    if (!g_str_has_prefix(head, "#!"))
        return (ssize_t)strlen(head) != length ||
               fail(error, INVALID, "%s does not begin with a line such as #!/bin/sh", path);
    char *interpreter = head + 2 + strspn(head + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    if (g_str_has_suffix(interpreter, "\r"))
        return fail(error, INVALID, "%s has DOS line ends", path);
    return access(interpreter, X_OK) == 0 ||
           fail_errno(error, "cannot run %s, the interpreter of %s", interpreter, path);
}

uint64_t programs_health_interval_s(const struct programs *programs)
{
    int64_t interval_s = programs->configured ? programs->configured->health_interval_s : 0;
    return interval_s > 0 ? (uint64_t)MIN(interval_s, UINT32_MAX)
                          : programs->settings->health_interval_s;
}
