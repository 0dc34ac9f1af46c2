#include "cmd/waka-supervisor/step_orders.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool step_order_send(int fd, struct step_order order, int stream_fd)
{
    union rights rights = {.header = {.cmsg_len = CMSG_LEN(sizeof stream_fd),
                                      .cmsg_level = SOL_SOCKET,
                                      .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), &stream_fd, sizeof stream_fd);
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = stream_fd < 0 ? 0 : sizeof rights};
    return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

bool step_order_receive(int fd, struct step_order *order, int *stream_fd)
{
    union rights rights;
    struct msghdr message = {.msg_iov = &(struct iovec){order, sizeof *order},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    ssize_t size = recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size == 0 || (size < 0 && errno == ECONNRESET))
        errno = EPIPE;
    *stream_fd = -1;
    if (size > 0 && message.msg_controllen)
        memcpy(stream_fd, CMSG_DATA(&rights.header), sizeof *stream_fd);
    return size > 0;
}
