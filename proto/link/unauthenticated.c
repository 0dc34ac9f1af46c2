#include "proto/link/unauthenticated.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "proto/link/internal.h"

enum {
    /* Every agent of a large cluster may come at once. */
    UNAUTHENTICATED_MAX = 16384,
    /* One part in this many of the descriptors is for the daemon's own files and connections. */
    RESERVE_DIVISOR = 8,
};

static GQueue unauthenticated;

/* The kernel gives out the lowest free descriptor, so its number tells how many are in use. */
int unauthenticated_admit(int fd)
{
    unsigned most = descriptors_max();
    if ((unsigned)fd < most - most / RESERVE_DIVISOR &&
        unauthenticated.length < UNAUTHENTICATED_MAX)
        return fd;
    int lower_fd = -1;
    if (unauthenticated.length) {
        link_close(g_queue_peek_head(&unauthenticated));
        lower_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    close(fd);
    errno = EMFILE;
    return lower_fd;
}

void unauthenticated_add(struct link *link)
{
    queue_place_append(&link->among_unauthenticated, &unauthenticated, link);
}
