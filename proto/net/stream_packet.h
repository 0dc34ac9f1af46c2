/* The packets of a stream: the connection between a client and a node that carries a task's
 * input and output. A `Reach` request turns an ordinary connection into one.
 *
 * A packet is a header and `size` bytes. Numbers in those bytes are decimal text. This needs
 * only libc, because supervisors speak it. */
#pragma once

#include <arpa/inet.h>
#include <stdint.h>

enum packet_kind {
    PACKET_BEGIN = 1, /* The client's first, and empty. One of the next three answers it. */
    PACKET_READY,
    PACKET_NOT_YET, /* Why. Nothing has happened, and another try may succeed. */
    PACKET_FAILED,  /* Why. It may also come later. */

    /* From the client. */
    PACKET_VARIABLE,    /* `NAME=value`, for the task. */
    PACKET_WINDOW,      /* `ROWS COLUMNS`. Before the command, it asks for a terminal. */
    PACKET_COMMAND,     /* Words, each ended by a NUL. An empty first one is the owner's shell. */
    PACKET_INPUT,       /* Empty at the end. */
    PACKET_READ_OUTPUT, /* The offset to begin at. */

    /* From the node. The client closes the connection after the last. */
    PACKET_OUTPUT,
    PACKET_ERRORS,
    PACKET_EXIT, /* The status, as a shell gives it. */

    /* Only on the streams of steps, which begin with a PACKET_STEP. An agent that passes one on
     * from another host puts a PACKET_BEGIN before that, and a PACKET_EXIT last if it was closed
     * there and not cut on the way. */
    PACKET_STEP,     /* A StepMessage. */
    PACKET_RECEIVED, /* See resumable.h. */
};

enum {
    PACKET_BYTES_MAX = 128 << 10,
    PACKET_STEP_BYTES_MAX = 128 << 20,
};

/* Big-endian. */
struct packet_header {
    uint32_t kind;
    uint32_t size;
};

static inline struct packet_header packet_header(enum packet_kind kind, size_t size)
{
    return (struct packet_header){htonl(kind), htonl((uint32_t)size)};
}
