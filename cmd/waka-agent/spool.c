#include "cmd/waka-agent/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/exit_status.h"
#include "proto/message.h"

/* Owners must reach their scripts, but nobody may list them. */
enum {
    SPOOL_MODE = 0711
};

static bool lock_directory(struct spool *spool, GError **error)
{
    if (g_mkdir_with_parents(spool->path, SPOOL_MODE) != 0)
        return fail_errno(error, "make %s", spool->path);
    spool->fd = open(spool->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->fd < 0)
        return fail_errno(error, "open %s", spool->path);
    if (flock(spool->fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK
                   ? fail(error, WRONG_STATE, "another agent is using %s", spool->path)
                   : fail_errno(error, "lock %s", spool->path);

    struct stat directory;
    if (fstat(spool->fd, &directory) != 0 || directory.st_uid != geteuid())
        return fail(error, DENIED, "%s must belong to the user who runs the agent", spool->path);
    return fchmod(spool->fd, SPOOL_MODE) == 0 || fail_errno(error, "protect %s", spool->path);
}

static bool load_id(struct spool *spool, GError **error)
{
    g_autofree char *path = g_build_filename(spool->path, "id", NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_file_get_contents(path, &spool->id, NULL, error) &&
               (g_uuid_string_is_valid(spool->id) ||
                fail(error, INVALID, "%s is damaged; without it the node's jobs count as lost",
                     path));
    spool->id = g_uuid_string_random();
    return g_file_set_contents_full(path, spool->id, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

struct spool *spool_open(const char *path, GError **error)
{
    g_autoptr(Spool) spool = g_new(struct spool, 1);
    *spool = (struct spool){.path = g_strdup(path), .fd = -1};
    return lock_directory(spool, error) && load_id(spool, error) ? g_steal_pointer(&spool) : NULL;
}

void spool_close(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    g_free(spool->path);
    g_free(spool->id);
    g_free(spool);
}

struct run_name run_name(struct run_id run, const char *suffix)
{
    struct run_name name;
    snprintf(name.text, sizeof name.text, "%" PRIu64 ".%u%s", run.job, run.attempt, suffix);
    return name;
}

GArray *spool_list(const struct spool *spool, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(spool->path, 0, error);
    if (!directory)
        return NULL;
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct run_id));
    for (const char *name; (name = g_dir_read_name(directory));) {
        char *end;
        struct run_id run = {.job = g_ascii_strtoull(name, &end, 10)};
        run.attempt = *end ? (uint32_t)g_ascii_strtoull(end + 1, NULL, 10) : 0;
        if (g_str_equal(name, run_name(run, CONTROL_SUFFIX).text))
            g_array_append_val(runs, run);
    }
    return runs;
}

bool spool_record(const struct spool *spool, const struct run_id *runs, size_t count,
                  GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (mkfifoat(spool->fd, run_name(runs[i], CONTROL_SUFFIX).text, 0600) != 0)
            return fail_errno(error, "record the run in %s", spool->path);
    return fsync(spool->fd) == 0 || fail_errno(error, "sync %s", spool->path);
}

/* The record goes last, so that a crash leaves nothing that the next agent would not find. */
void spool_forget(const struct spool *spool, struct run_id run)
{
    static const char *const suffixes[] = {SCRIPT_SUFFIX,      NODES_SUFFIX,      GPUS_SUFFIX,
                                           HOSTS_SUFFIX,       SSH_SUFFIX,        STEPS_SUFFIX,
                                           TASK_SOCKET_SUFFIX, PROCESSORS_SUFFIX, RESULT_SUFFIX,
                                           DESCRIPTION_SUFFIX, CONTROL_SUFFIX};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        unlinkat(spool->fd, run_name(run, suffixes[i]).text, 0);
}

bool spool_never_began(const struct spool *spool, struct run_id run)
{
    return faccessat(spool->fd, run_name(run, RESULT_SUFFIX).text, F_OK, 0) != 0 &&
           errno == ENOENT &&
           faccessat(spool->fd, run_name(run, CONTROL_SUFFIX).text, F_OK, 0) == 0;
}

static struct result read_result(const struct spool *spool, struct run_id run)
{
    struct result result = {0};
    int fd = openat(spool->fd, run_name(run, RESULT_SUFFIX).text, O_RDONLY | O_CLOEXEC);
    bool whole = fd >= 0 && read(fd, &result, sizeof result) >= (ssize_t)RESULT_BYTES_MIN &&
                 result.magic == RESULT_MAGIC;
    if (fd >= 0)
        close(fd);
    if (!whole)
        return (struct result){.exit_status = RUN_LOST,
                               .note = "its node restarted, or its supervisor was killed"};
    result.note[sizeof result.note - 1] = '\0';
    result.node_fault[sizeof result.node_fault - 1] = '\0';
    return result;
}

const Waka__RunReport *spool_report(const struct spool *spool, struct run_id run)
{
    struct result result = read_result(spool, run);
    Waka__RunUsage usage = WAKA__RUN_USAGE__INIT;
    usage.cpu_ms = result.cpu_ms;
    usage.memory_peak_kb = result.memory_peak_kb;
    usage.wall_ms = result.wall_ms;

    g_autofree char *note = g_utf8_make_valid(result.note, -1);
    g_autofree char *node_fault = g_utf8_make_valid(result.node_fault, -1);
    Waka__RunReport report = WAKA__RUN_REPORT__INIT;
    report.job = run.job;
    report.attempt = run.attempt;
    report.exit_status = result.exit_status;
    report.usage = &usage;
    report.note = note;
    report.node_fault = node_fault;
    report.concerns_owner = result.concerns_owner;
    report.unprompted = !result.stopped;
    return message_copy(&report);
}
