#include "cmd/waka-agent/supervisors.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"
#include "proto/message.h"

#define PROGRAM_NAME "waka-supervisor"

struct supervisors {
    uv_loop_t *loop;
    const struct spool *spool;
    char *program;
    GHashTable *watches; /* By run name. */
    run_ended_callback *ended;
    void *data;
};

/* The writing end of a run's FIFO, which reports an error when the supervisor is gone. */
struct supervised_run {
    uv_poll_t poll;
    int fd;
    struct run_id run;
    bool adopted;
    struct supervisors *supervisors;
};

/* Installed, it is in libexec; in a build tree, beside the agent. */
static char *find_program(GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *directory = g_path_get_dirname(self);
    g_autofree char *built = g_build_filename(directory, PROGRAM_NAME, NULL);
    g_autofree char *installed = g_canonicalize_filename(SUPERVISOR_FROM_BINDIR, directory);
    if (access(built, X_OK) == 0)
        return g_steal_pointer(&built);
    if (access(installed, X_OK) == 0)
        return g_steal_pointer(&installed);
    set_errno_error(error, "%s", installed);
    return NULL;
}

static void free_watch(uv_handle_t *handle)
{
    struct supervised_run *watch = handle->data;
    close(watch->fd);
    g_free(watch);
}

static void close_watch(void *watch)
{
    uv_close((uv_handle_t *)&((struct supervised_run *)watch)->poll, free_watch);
}

struct supervisors *supervisors_new(uv_loop_t *loop, const struct spool *spool,
                                    run_ended_callback *ended, void *data, GError **error)
{
    char *program = find_program(error);
    if (!program)
        return NULL;
    return new_struct(struct supervisors, .loop = loop, .spool = spool, .program = program,
                      .watches =
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_watch),
                      .ended = ended, .data = data);
}

void supervisors_free(struct supervisors *supervisors)
{
    g_hash_table_unref(supervisors->watches);
    g_free(supervisors->program);
    g_free(supervisors);
}

/* The supervisor opens the spool afresh: a copy of our descriptor would hold our lock. */
static void plan_descriptors(posix_spawn_file_actions_t *actions, const struct spool *spool,
                             int run_spec_fd, int control_fd)
{
    posix_spawn_file_actions_init(actions);
    posix_spawn_file_actions_adddup2(actions, run_spec_fd, RUN_SPEC_FD);
    posix_spawn_file_actions_adddup2(actions, control_fd, CONTROL_FD);
    posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addopen(actions, SPOOL_FD, spool->path, O_RDONLY | O_DIRECTORY, 0);
    posix_spawn_file_actions_addclosefrom_np(actions, SPOOL_FD + 1);
}

static void plan_fresh_start(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    posix_spawnattr_init(attributes);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
}

/* posix_spawn, unlike uv_spawn, copies no page tables. */
static bool spawn(const struct supervisors *supervisors, char *argument, int run_spec_fd,
                  int control_fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    plan_descriptors(&actions, supervisors->spool, run_spec_fd, control_fd);
    plan_fresh_start(&attributes);
    char *arguments[] = {PROGRAM_NAME, argument, NULL};
    int status =
        posix_spawn(NULL, supervisors->program, &actions, &attributes, arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = status;
    return status == 0;
}

static void close_descriptor(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
#define scoped_fd __attribute__((cleanup(close_descriptor)))

static void clear_up_if_killed(const struct supervisors *supervisors, struct run_id run)
{
    scoped_fd int record_fd =
        openat(supervisors->spool->fd, run_name(run, SSH_SUFFIX).text, O_RDONLY | O_CLOEXEC);
    if (record_fd >= 0)
        spawn(supervisors, CLEAR_UP_ARGUMENT, record_fd, record_fd);
}

static void report_end(const struct supervisors *supervisors, struct run_id run)
{
    scoped_message const Waka__RunReport *report = spool_report(supervisors->spool, run);
    clear_up_if_killed(supervisors, run);
    supervisors->ended(supervisors->data, report);
}

/* As a lost run it would be sent back at once, and for ever. */
static void report_failed_supervisor(const struct supervisors *supervisors, struct run_id run)
{
    Waka__RunReport report = WAKA__RUN_REPORT__INIT;
    report.job = run.job;
    report.attempt = run.attempt;
    report.exit_status = RUN_RETRY_START;
    report.note = "its supervisor failed";
    supervisors->ended(supervisors->data, &report);
}

static void on_supervisor_gone(uv_poll_t *poll, int status, int events)
{
    const struct supervised_run *watch = poll->data;
    g_hash_table_remove(watch->supervisors->watches, run_name(watch->run, "").text);
    if (!watch->adopted && spool_never_began(watch->supervisors->spool, watch->run))
        report_failed_supervisor(watch->supervisors, watch->run);
    else
        report_end(watch->supervisors, watch->run);
}

/* Fails with ENXIO if the FIFO has no reader. */
static bool watch_run(struct supervisors *supervisors, struct run_id run, bool adopted)
{
    int fd = openat(supervisors->spool->fd, run_name(run, CONTROL_SUFFIX).text,
                    O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct supervised_run *watch = new_struct(struct supervised_run, .fd = fd, .run = run,
                                              .adopted = adopted, .supervisors = supervisors);
    watch->poll.data = watch;
    int status = uv_poll_init(supervisors->loop, &watch->poll, fd);
    if (status != 0) {
        free_watch((uv_handle_t *)&watch->poll);
        errno = -status;
        return false;
    }
    uv_poll_start(&watch->poll, UV_DISCONNECT, on_supervisor_gone);
    g_hash_table_insert(supervisors->watches, g_strdup(run_name(run, "").text), watch);
    return true;
}

bool supervisors_adopt(struct supervisors *supervisors, struct run_id run, GError **error)
{
    if (watch_run(supervisors, run, true)) {
        supervisors_control(supervisors, run, (struct control){CONTROL_SEND_NOTICE});
        return true;
    }
    if (errno != ENXIO)
        return fail_errno(error, "open %s/%s", supervisors->spool->path,
                          run_name(run, CONTROL_SUFFIX).text);
    report_end(supervisors, run);
    return true;
}

void supervisors_control(struct supervisors *supervisors, struct run_id run, struct control control)
{
    const struct supervised_run *watch =
        g_hash_table_lookup(supervisors->watches, run_name(run, "").text);
    if (watch && write(watch->fd, &control, sizeof control) < 0 && errno != EPIPE)
        g_printerr("cannot reach the supervisor of run %s: %s\n", run_name(run, "").text,
                   g_strerror(errno));
}

uint32_t supervisors_attempt(const struct supervisors *supervisors, uint64_t job)
{
    uint32_t attempt = 0;
    GHashTableIter watches;
    g_hash_table_iter_init(&watches, supervisors->watches);
    for (struct supervised_run *watch; g_hash_table_iter_next(&watches, NULL, (void **)&watch);)
        if (watch->run.job == job)
            attempt = MAX(attempt, watch->run.attempt);
    return attempt;
}

static int open_run_spec(const GByteArray *fields)
{
    int fd = memfd_create("run", MFD_CLOEXEC);
    if (fd < 0 || write(fd, fields->data, fields->len) == fields->len)
        return fd;
    close(fd);
    return -1;
}

bool supervisors_start(struct supervisors *supervisors, const Waka__RunOrder *order,
                       const struct launch_context *context, struct control lease, GError **error)
{
    const struct spool *spool = supervisors->spool;
    struct run_id run = {order->job, order->attempt};
    g_autofree char *file_stem = g_build_filename(spool->path, run_name(run, "").text, NULL);
    g_autofree char *program_folder = g_path_get_dirname(supervisors->program);
    g_autoptr(GByteArray) fields = launch_describe(order, context, file_stem, program_folder);
    scoped_fd int run_spec_fd = open_run_spec(fields);
    if (run_spec_fd < 0)
        return fail_errno(error, "describe the run");

    /* Open for writing too, so that the supervisor sees no end of file while there is no agent. */
    scoped_fd int control_fd =
        openat(spool->fd, run_name(run, CONTROL_SUFFIX).text, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (control_fd < 0 || !watch_run(supervisors, run, false))
        return fail_errno(error, "open %s" CONTROL_SUFFIX, file_stem);
    supervisors_control(supervisors, run, lease);
    if (spawn(supervisors, run_name(run, "").text, run_spec_fd, control_fd))
        return true;
    set_errno_error(error, "start %s", supervisors->program);
    g_hash_table_remove(supervisors->watches, run_name(run, "").text);
    return false;
}

static bool send_stream(const struct spool *spool, const Waka__Passage *passage, int stream_fd)
{
    /* The spool's own path may be too long for a socket's address. */
    struct sockaddr_un task_socket = {.sun_family = AF_UNIX};
    snprintf(task_socket.sun_path, sizeof task_socket.sun_path, "/proc/self/fd/%d/%s", spool->fd,
             run_name((struct run_id){passage->job, passage->attempt}, TASK_SOCKET_SUFFIX).text);
    struct fd_message fd_message = {.purpose = passage->purpose == REACH(STEPS)     ? FOR_STEPS
                                               : passage->purpose == REACH(SESSION) ? FOR_SESSION
                                                                                    : FOR_TASK,
                                    .rights = {.cmsg_len = CMSG_LEN(sizeof stream_fd),
                                               .cmsg_level = SOL_SOCKET,
                                               .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&fd_message.rights), &stream_fd, sizeof stream_fd);
    struct iovec part;
    struct msghdr message = fd_message_header(&fd_message, &part);
    message.msg_name = &task_socket;
    message.msg_namelen = sizeof task_socket;
    scoped_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd >= 0 && sendmsg(fd, &message, 0) >= 0;
}

bool supervisors_pass_stream(struct supervisors *supervisors, const Waka__Passage *passage,
                             bool is_from_replica, int stream_fd, GError **error)
{
    if (passage->purpose < REACH(OUTPUT) || passage->purpose == REACH(STEPS)) {
        if (send_stream(supervisors->spool, passage, stream_fd))
            return true;
        supervisors_control(supervisors, (struct run_id){passage->job, passage->attempt},
                            (struct control){CONTROL_OPEN_TASK_SOCKET});
        return fail(error, UNAVAILABLE, "the job takes no tasks here just now");
    }
    if (!passage->path.len || !*passage->path.data)
        return fail(error, INVALID, "the passage names no file");
    g_autoptr(GByteArray) fields =
        launch_describe_output(passage, supervisors->spool->path, is_from_replica);
    scoped_fd int run_spec_fd = open_run_spec(fields);
    return (run_spec_fd >= 0 && spawn(supervisors, SEND_OUTPUT_ARGUMENT, run_spec_fd, stream_fd)) ||
           fail_errno(error, "start %s", supervisors->program);
}
