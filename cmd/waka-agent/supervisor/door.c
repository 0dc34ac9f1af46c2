#include "cmd/waka-agent/supervisor/door.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "cmd/waka-agent/supervisor/contract.h"

int door_open(const char *run_name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s" DOOR_SUFFIX, run_name);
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

int door_take_stream(int door_fd, bool *is_session)
{
    struct knock knock = {0};
    struct iovec part;
    struct msghdr message = knock_message(&knock, &part);
    int fd = -1;
    if (recvmsg(door_fd, &message, MSG_CMSG_CLOEXEC) > 0 && message.msg_controllen)
        memcpy(&fd, CMSG_DATA(&knock.rights), sizeof fd);
    *is_session = knock.is_session;
    return fd;
}
