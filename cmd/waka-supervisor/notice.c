#include "cmd/waka-supervisor/notice.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/waka-supervisor/proctrack.h"

void notice_measure(struct notice *notice, int64_t wall_ms, int64_t since_ms)
{
    /* A process that ends while they are added up may be missed once. */
    uint64_t cpu_ms = proctrack_cpu_ms();
    uint64_t added_ms = cpu_ms - MIN(notice->cpu_ms, cpu_ms);
    notice->is_measured = 1;
    notice->wall_ms = wall_ms;
    notice->cpu_ms += added_ms;
    notice->cpu_percent = added_ms * 100 / MAX(since_ms, 1);
    notice->memory_kb = proctrack_memory_kb();
    notice->memory_peak_kb = MAX(notice->memory_peak_kb, notice->memory_kb);
}

void notice_send(const char *run_name, struct notice notice)
{
    char *dot;
    notice.job = strtoull(run_name, &dot, 10);
    notice.attempt = strtoul(dot + 1, NULL, 10);
    /* Open for reading too, so that an agent that has just ended causes no SIGPIPE. */
    int fd = openat(SPOOL_FD, NOTICE_FIFO_NAME, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (write(fd, &notice, sizeof notice) < 0)
        perror(NOTICE_FIFO_NAME);
    close(fd);
}
