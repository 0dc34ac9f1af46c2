#include "cmd/waka-agent/notices.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/idioms.h"

struct notices {
    uv_poll_t poll;
    int fd;
    notice_callback *heard;
    void *data;
};

/* Each is written whole, so a read of that size finds a whole one. */
static void on_readable(uv_poll_t *poll, int status, int events)
{
    const struct notices *notices = poll->data;
    struct notice notice;
    while (read(notices->fd, &notice, sizeof notice) == sizeof notice)
        notices->heard(notices->data, &notice);
}

static void free_notices(uv_handle_t *handle)
{
    struct notices *notices = handle->data;
    close(notices->fd);
    g_free(notices);
}

struct notices *notices_open(uv_loop_t *loop, const struct spool *spool, notice_callback *heard,
                             void *data, GError **error)
{
    bool exists = mkfifoat(spool->fd, NOTICE_FIFO_NAME, 0600) == 0 || errno == EEXIST;
    /* Open for writing too, so that there is no end of file between notices. */
    int fd = exists ? openat(spool->fd, NOTICE_FIFO_NAME, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0) {
        set_errno_error(error, "open %s/" NOTICE_FIFO_NAME, spool->path);
        return NULL;
    }
    struct notices *notices = new_struct(struct notices, .fd = fd, .heard = heard, .data = data);
    notices->poll.data = notices;
    if (uv_poll_init(loop, &notices->poll, fd) != 0) {
        free_notices((uv_handle_t *)&notices->poll);
        return fail_null(error, INVALID, "%s/" NOTICE_FIFO_NAME " is not a FIFO", spool->path);
    }
    uv_poll_start(&notices->poll, UV_READABLE, on_readable);
    return notices;
}

void notices_close(struct notices *notices)
{
    uv_close((uv_handle_t *)&notices->poll, free_notices);
}

Waka__RunSample notice_sample(const struct notice *notice, Waka__RunUsage *usage)
{
    waka__run_usage__init(usage);
    usage->cpu_ms = notice->cpu_ms;
    usage->memory_peak_kb = notice->memory_peak_kb;
    usage->wall_ms = notice->wall_ms;
    Waka__RunSample sample = WAKA__RUN_SAMPLE__INIT;
    sample.job = notice->job;
    sample.attempt = notice->attempt;
    sample.usage = usage;
    sample.cpu_percent = MIN(notice->cpu_percent, UINT32_MAX);
    sample.memory_kb = notice->memory_kb;
    return sample;
}
