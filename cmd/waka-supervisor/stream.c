#include "cmd/waka-supervisor/stream.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

void stream_adopt(int fd)
{
    dup2(fd, STREAM_FD);
    closefrom(STREAM_FD + 1);
    fcntl(STREAM_FD, F_SETFL, 0);
    fcntl(STREAM_FD, F_SETFD, FD_CLOEXEC);
}

/* A suspension cuts either of these short. */
static void send_all(const char *data, size_t size)
{
    for (ssize_t sent; size; data += sent, size -= sent)
        if ((sent = send(STREAM_FD, data, size, MSG_NOSIGNAL)) <= 0)
            _exit(EXIT_FAILURE);
}

static void receive_all(char *data, size_t size)
{
    for (ssize_t received; size; data += received, size -= received)
        if ((received = read(STREAM_FD, data, size)) <= 0)
            _exit(EXIT_FAILURE);
}

void stream_send(enum packet_kind kind, const void *data, size_t size)
{
    struct packet_header header = packet_header(kind, size);
    send_all((const char *)&header, sizeof header);
    send_all(data, size);
}

void stream_receive(struct packet *packet)
{
    struct packet_header header;
    receive_all((char *)&header, sizeof header);
    packet->kind = ntohl(header.kind);
    packet->size = ntohl(header.size);
    if (packet->size > PACKET_BYTES_MAX)
        stream_fail("a packet is too large");
    receive_all(packet->data, packet->size);
    packet->data[packet->size] = '\0';
}

bool stream_forward(int fd, enum packet_kind kind)
{
    char piece[PACKET_BYTES_MAX / 2];
    ssize_t size = read(fd, piece, sizeof piece);
    if (size > 0)
        stream_send(kind, piece, size);
    return size > 0;
}

void stream_refuse(int fd, enum packet_kind kind, const char *reason)
{
    struct packet_header header = packet_header(kind, strlen(reason));
    send(fd, &header, sizeof header, MSG_DONTWAIT | MSG_NOSIGNAL);
    send(fd, reason, strlen(reason), MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Closing with input unread could lose what was sent last. */
static _Noreturn void finish(enum packet_kind kind, const char *text, int status)
{
    stream_send(kind, text, strlen(text));
    char unwanted[4096];
    while (read(STREAM_FD, unwanted, sizeof unwanted) > 0)
        continue;
    _exit(status);
}

void stream_exit(int status)
{
    char text[16];
    snprintf(text, sizeof text, "%d", status);
    finish(PACKET_EXIT, text, status);
}

void stream_fail(const char *reason)
{
    finish(PACKET_FAILED, reason, EXIT_FAILURE);
}
