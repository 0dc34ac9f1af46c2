#include "cmd/waka-agent/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool enable_memory_controller(const char *directory)
{
    static const char request[] = "+memory";
    if (mkdir(directory, 0755) != 0 && errno != EEXIST)
        return false;
    g_autofree char *path = g_build_filename(directory, "cgroup.subtree_control", NULL);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool enabled = write(fd, request, strlen(request)) >= 0;
    close(fd);
    return enabled;
}

const char *cgroup_prepare(const char *directory)
{
    if (!directory) {
        g_message("memory is limited by measuring: agent.conf names no cgroup");
    } else if (!enable_memory_controller(directory)) {
        g_warning(
            "memory is limited by measuring: cgroup v2's controller is not delegated to %s: %s",
            directory, g_strerror(errno));
    } else {
        g_message("memory is limited by cgroup v2, in %s", directory);
        return directory;
    }
    return NULL;
}
