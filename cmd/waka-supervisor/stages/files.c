/* The run's files in the spool: its script, its lists of nodes and GPUs, and the folder for output
 * that must be delivered to another host. Only the owner can read them. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

static bool write_file(const struct run_spec *spec, enum field path_field, enum field content_field,
                       uid_t owner, struct result *result)
{
    const char *path = field_text(spec, path_field);
    struct value content = spec->fields[content_field];
    if (!*path)
        return true;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    errno = fd < 0 ? errno : ENOSPC; /* What a short write means. */
    if (fd < 0 || write(fd, content.text, content.size) != (ssize_t)content.size ||
        fchown(fd, owner, (gid_t)-1) != 0 || close(fd) != 0)
        return result_fail(result, RUN_RETRY_START, "cannot write %s: %m", path);
    return true;
}

static bool make_output_folder(const char *path, struct owner_ids owner, struct result *result)
{
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || chown(path, owner.user, owner.group) != 0)
        return result_fail(result, RUN_RETRY_START, "cannot make %s: %m", path);
    return true;
}

static bool write_files(const struct run_context *run, struct owner_ids owner,
                        struct result *result)
{
    const struct run_spec *spec = run->spec;
    return write_file(spec, FIELD_SCRIPT_PATH, FIELD_SCRIPT, owner.user, result) &&
           write_file(spec, FIELD_NODES_PATH, FIELD_NODES, owner.user, result) &&
           write_file(spec, FIELD_HOSTS_PATH, FIELD_HOSTS, owner.user, result) &&
           write_file(spec, FIELD_GPUS_PATH, FIELD_GPUS, owner.user, result) &&
           (!*field_text(spec, FIELD_DELIVER) ||
            make_output_folder(field_text(spec, FIELD_KEPT_PATH), owner, result));
}

/* On a full disk this makes room for the result. The agent removes the rest. */
static void remove_files(const struct run_context *run)
{
    unlink(field_text(run->spec, FIELD_SCRIPT_PATH));
    unlink(field_text(run->spec, FIELD_NODES_PATH));
}

const struct stage files_stage = {.prepare = write_files, .remove = remove_files};
