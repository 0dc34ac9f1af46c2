#include "cmd/waka-supervisor/steps.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/waka-supervisor/script.h"
#include "cmd/waka-supervisor/stream.h"

/* A supervisor has one run. */
static int server_fd = -1;
static bool has_ended;
static int hold = JOB_IS_NOT_HELD;
static uint32_t next_number; /* For a server that takes the place of one that was killed. */
static int file_fd = -1;
static off_t file_size;

static void start_server(const struct run_context *context, int stream_fd)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return;
    if (cgroup_fork_step(context, "steps") == 0)
        script_become_step_server(context, stream_fd, pair[1], next_number);
    close(pair[1]);
    server_fd = pair[0];
}

void steps_pass_stream(const struct run_context *context, int stream_fd)
{
    if (server_fd < 0 && has_ended) {
        stream_refuse(stream_fd, PACKET_FAILED, "the job is ending");
        return;
    }
    if (server_fd < 0)
        start_server(context, stream_fd);
    if (!step_order_send(server_fd, (struct step_order){STEP_TAKE_STREAM}, stream_fd))
        stream_refuse(stream_fd, PACKET_NOT_YET, "the job's step server is busy");
}

void steps_signal(int signal_number, uint32_t step)
{
    step_order_send(server_fd, (struct step_order){STEP_SIGNAL, signal_number, step}, -1);
}

void steps_end(int signal_number)
{
    has_ended = true;
    step_order_send(server_fd, (struct step_order){STEP_END, signal_number}, -1);
}

int steps_fd(void)
{
    return server_fd;
}

/* The server is the job's owner's, so nothing that it says may fill the spool. What a full disk
 * cuts short is written over by the next record. */
static bool keep_record(const struct run_context *context, const char *record, size_t size)
{
    struct step_record_header header = {0};
    memcpy(&header, record, MIN(size, sizeof header));
    next_number = MAX(next_number, header.number + 1);
    if (size != sizeof header + header.size || header.number >= STEPS_RECORDED_MAX ||
        file_size >= STEP_FILE_BYTES_MAX)
        return false;
    if (file_fd < 0) {
        char name[NAME_MAX];
        snprintf(name, sizeof name, "%s" STEPS_SUFFIX, context->name);
        file_fd = openat(SPOOL_FD, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    }
    bool is_written = pwrite(file_fd, record, size, file_size) == (ssize_t)size;
    file_size += is_written ? (off_t)size : 0;
    return is_written;
}

bool steps_take_records(const struct run_context *context)
{
    enum {
        RECORDS_AT_ONCE = 1024 /* More than the socket holds. */
    };
    char record[STEP_RECORD_BYTES_MAX];
    bool has_new = false;
    for (int i = 0; i < RECORDS_AT_ONCE && server_fd >= 0; i++) {
        ssize_t size = recv(server_fd, record, sizeof record, MSG_DONTWAIT);
        if (size < 0 && errno == EAGAIN)
            break;
        struct step_hold news = {0};
        memcpy(&news, record, size == sizeof news ? size : 0);
        if (news.mark == STEP_HOLD_MARK)
            hold = news.exit_status;
        else if (size > 0)
            has_new |= keep_record(context, record, size);
        if (size == 0) {
            close(server_fd);
            server_fd = -1;
            hold = hold == JOB_IS_HELD ? EXIT_FAILURE : hold;
        }
    }
    return has_new;
}

int steps_hold(void)
{
    return hold;
}
