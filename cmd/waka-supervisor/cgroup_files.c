#include "cmd/waka-supervisor/cgroup_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_file(const char *cgroup, const char *file, int flags)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", cgroup, file);
    return open(path, flags | O_CLOEXEC);
}

bool cgroup_write(const char *cgroup, const char *file, const char *format, ...)
{
    int fd = open_file(cgroup, file, O_WRONLY);
    if (fd < 0)
        return false;
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int size = vasprintf(&text, format, arguments); /* The kernel wants it in one write. */
    va_end(arguments);
    bool written = size >= 0 && write(fd, text, size) == size;
    if (size >= 0)
        free(text);
    close(fd);
    return written;
}

FILE *cgroup_open(const char *cgroup, const char *file)
{
    int fd = open_file(cgroup, file, O_RDONLY);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

uint64_t cgroup_number(const char *cgroup, const char *file, const char *key)
{
    FILE *lines = cgroup_open(cgroup, file);
    if (!lines)
        return 0;
    size_t length = strlen(key);
    char line[128];
    bool found = false;
    while (!found && fgets(line, sizeof line, lines))
        found = !length || (strncmp(line, key, length) == 0 && line[length] == ' ');
    fclose(lines);
    return found ? strtoull(line + length, NULL, 10) : 0;
}

void cgroup_each_child(const char *cgroup, void (*visit)(const char *child, void *data), void *data)
{
    DIR *folder = opendir(cgroup);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_type != DT_DIR || *entry->d_name == '.')
            continue;
        char child[PATH_MAX + NAME_MAX];
        snprintf(child, sizeof child, "%s/%s", cgroup, entry->d_name);
        visit(child, data);
    }
    closedir(folder);
}

static void remove_child(const char *child, void *unused)
{
    rmdir(child);
}

bool cgroup_remove(const char *cgroup)
{
    cgroup_each_child(cgroup, remove_child, NULL);
    return rmdir(cgroup) == 0 || errno == ENOENT;
}
