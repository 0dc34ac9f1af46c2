#include "cmd/waka-supervisor/task_socket.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

int task_socket_open(const char *run_name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s" TASK_SOCKET_SUFFIX, run_name);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    mode_t mask = umask(077);
    int status = bind(fd, (struct sockaddr *)&address, sizeof address);
    umask(mask);
    if (status == 0)
        return fd;
    close(fd);
    return -1;
}

int task_socket_take_stream(int task_socket_fd, enum stream_purpose *purpose)
{
    struct fd_message fd_message = {0};
    struct iovec part;
    struct msghdr message = fd_message_header(&fd_message, &part);
    int fd = -1;
    if (recvmsg(task_socket_fd, &message, MSG_CMSG_CLOEXEC) > 0 && message.msg_controllen)
        memcpy(&fd, CMSG_DATA(&fd_message.rights), sizeof fd);
    *purpose = fd_message.purpose;
    return fd;
}
