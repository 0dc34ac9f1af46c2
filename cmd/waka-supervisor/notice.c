#include "cmd/waka-supervisor/notice.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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
