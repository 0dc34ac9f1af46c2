/* Folders such as /dev/shm and /tmp, of which the run gets empty ones that go when it ends.
 *
 * They are mounts in a namespace of the run's. The supervisor makes it, leaves it again so that
 * hooks act on the node itself, and keeps it open; the run's processes join it by that descriptor.
 * Whatever the node mounts later, as an automounter does, still reaches it. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

#define OWN_NAMESPACE "/proc/self/ns/mnt"
#define SHARED_MEMORY "/dev/shm"

/* By descriptor, since `source` may be hidden by now. Closes it. */
static bool bind_folder(int source_fd, const char *target)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", source_fd);
    bool bound = source_fd >= 0 && mount(source, target, NULL, MS_BIND, NULL) == 0;
    if (source_fd >= 0)
        close(source_fd);
    return bound;
}

static int open_folder(int parent_fd, const char *path)
{
    return openat(parent_fd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* As large as the node's, which sites often raise above the kernel's half of the memory. */
static bool replace_shared_memory(void)
{
    struct statvfs nodes;
    if (statvfs(SHARED_MEMORY, &nodes) != 0)
        return false;
    char options[64];
    snprintf(options, sizeof options, "mode=1777,size=%llu",
             (unsigned long long)nodes.f_blocks * nodes.f_frsize);
    return mount("waka", SHARED_MEMORY, "tmpfs", MS_NOSUID | MS_NODEV, options) == 0;
}

/* A folder other than /dev/shm is kept in `storage_fd`, under a number. */
static bool replace(const char *folder, int storage_fd, int number)
{
    if (strcmp(folder, SHARED_MEMORY) == 0)
        return replace_shared_memory();
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    return mkdirat(storage_fd, name, 0) == 0 && fchmodat(storage_fd, name, 01777, 0) == 0 &&
           bind_folder(open_folder(storage_fd, name), folder);
}

/* For a folder that the job needs, and that may lie in one that was replaced. Closes `fd`. */
static bool uncover(const char *path, int fd)
{
    if (access(path, F_OK) == 0)
        return close(fd) == 0;
    char made[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(made, sizeof made, "%.*s", (int)(end - path), path);
        if (mkdir(made, 0) == 0)
            chmod(made, 0755);
    }
    return bind_folder(fd, path);
}

static bool replace_all(const struct run_context *run)
{
    char spool[PATH_MAX], list[PATH_MAX];
    if (!getcwd(spool, sizeof spool) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
        return false;
    int spool_fd = open_folder(AT_FDCWD, spool);
    int temporary_fd = open_folder(AT_FDCWD, run->temporary);
    int storage_fd = open_folder(AT_FDCWD, run->private_storage);
    snprintf(list, sizeof list, "%s", field_text(run->spec, FIELD_PRIVATE_FOLDERS));
    bool done = true;
    int number = 0;
    for (char *rest = list; done && rest;)
        done = replace(strsep(&rest, ","), storage_fd, number++);
    if (storage_fd >= 0)
        close(storage_fd);
    return done && uncover(spool, spool_fd) && uncover(run->temporary, temporary_fd);
}

/* Returns the descriptor of the new namespace, or -1. */
static int make_namespace(const struct run_context *run)
{
    int node_fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
    if (node_fd < 0)
        return -1;
    bool made = unshare(CLONE_NEWNS) == 0 && replace_all(run);
    int run_fd = made ? open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC) : -1;
    bool is_back = setns(node_fd, CLONE_NEWNS) == 0 && fchdir(SPOOL_FD) == 0;
    close(node_fd);
    return is_back ? run_fd : -1;
}

static bool make_folders(struct run_context *run, struct result *result)
{
    const char *folders = field_text(run->spec, FIELD_PRIVATE_FOLDERS);
    if (!*folders)
        return true;
    if (strcmp(folders, SHARED_MEMORY) != 0 && !tmpdir_make(run, run->private_storage, result))
        return false;
    run->namespace_fd = make_namespace(run);
    if (run->namespace_fd < 0)
        return result_fail(result, RUN_RETRY_START, "cannot give it its own %s: %m", folders);
    snprintf(run->namespace, sizeof run->namespace, "/proc/%d/fd/%d", getpid(), run->namespace_fd);
    return true;
}

static bool is_in_private_folder(const struct run_context *run, const char *path)
{
    for (const char *folder = field_text(run->spec, FIELD_PRIVATE_FOLDERS); *folder;) {
        size_t length = strcspn(folder, ",");
        if (strncmp(path, folder, length) == 0 && strchr("/", path[length]))
            return true;
        folder += length + (folder[length] == ',');
    }
    return false;
}

/* Output that is to lie in such a folder would go with the run. So its path is made to lead through
 * a descriptor of the node's own root, which is closed before the script begins. */
static bool keep_output_on_node(const struct run_context *run, enum field field)
{
    const char *path = field_text(run->spec, field);
    if (!is_in_private_folder(run, path))
        return true;
    int root_fd = open_folder(AT_FDCWD, "/");
    char *on_node;
    if (root_fd < 0 || asprintf(&on_node, "/proc/self/fd/%d%s", root_fd, path) < 0)
        return false;
    run->spec->fields[field] = (struct value){on_node, strlen(on_node)};
    return true;
}

static bool join_namespace(const struct run_context *run, struct result *result)
{
    if (!*run->namespace)
        return true;
    if (strcmp(run->step_kind, "script") == 0 && !(keep_output_on_node(run, FIELD_OUTPUT_PATH) &&
                                                   keep_output_on_node(run, FIELD_ERROR_PATH)))
        return result_fail(result, RUN_RETRY_START, "cannot reach the node's folders: %m");
    int fd = open(run->namespace, O_RDONLY | O_CLOEXEC);
    bool joined = fd >= 0 && setns(fd, CLONE_NEWNS) == 0;
    if (fd >= 0)
        close(fd);
    return joined || result_fail(result, RUN_RETRY_START, "cannot reach its own folders: %m");
}

/* Closing frees what is in /dev/shm, before the next job is given that memory. */
static void remove_folders(const struct run_context *run)
{
    if (*run->namespace)
        close(run->namespace_fd);
    tmpdir_remove(run->private_storage);
}

const struct stage private_folders_stage = {
    .make = make_folders, .enter = join_namespace, .remove = remove_folders};
