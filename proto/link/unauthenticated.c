#include "proto/link/unauthenticated.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/link/internal.h"

enum {
    /* Every agent of a large cluster may come at once. */
    UNAUTHENTICATED_MAX = 16384,
    /* One part in this many of the descriptors is for the daemon's own files and connections. */
    RESERVE_DIVISOR = 8,
};

static GQueue unauthenticated;

unsigned descriptors_max(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur, INT_MAX);
}

/* The kernel gives out the lowest free descriptor, so its number tells how many are in use. */
int unauthenticated_admit(int fd)
{
    unsigned most = descriptors_max();
    if ((unsigned)fd < most - most / RESERVE_DIVISOR &&
        unauthenticated.length < UNAUTHENTICATED_MAX)
        return fd;
    int seat = -1;
    if (unauthenticated.length) {
        link_close(g_queue_peek_head(&unauthenticated));
        seat = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    close(fd);
    errno = EMFILE;
    return seat;
}

void unauthenticated_add(struct link *link)
{
    link->among_unauthenticated.data = link;
    g_queue_push_tail_link(&unauthenticated, &link->among_unauthenticated);
}

void unauthenticated_remove(struct link *link)
{
    if (g_steal_pointer(&link->among_unauthenticated.data))
        g_queue_unlink(&unauthenticated, &link->among_unauthenticated);
}
