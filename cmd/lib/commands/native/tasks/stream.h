/* The client's end of a stream to one of a job's nodes (proto/net/stream_packet.h). */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "proto/net/packet_buffer.h"

typedef struct stream {
    struct buffered_socket buffered;
    const char *node;
    bool ready;
    bool ended;
    int exit_status;
    uint64_t output_bytes;
} Stream;

/* Waits for the node to be ready. `node` is borrowed. */
struct stream *stream_open(struct cli *cli, uint64_t job_id, const char *node,
                           Waka__Reach__Purpose purpose, GError **error);
/* To the job's step server. It waits for the first packet of the answer, and leaves that in the
 * input, unless it is a refusal. */
struct stream *stream_open_steps(struct cli *cli, uint64_t job_id, const Waka__StepMessage *opening,
                                 GError **error);
void stream_close(struct stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_close)

/* These only queue their packets. `words` ends with NULL. */
void stream_put(struct stream *stream, enum packet_kind kind, const void *data, size_t size);
void stream_printf(struct stream *stream, enum packet_kind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
bool stream_put_command(struct stream *stream, const char *const *words, GError **error);

/* For a packet that is not output. One that says that the stream has failed is an error. */
bool stream_take_status(struct stream *stream, struct packet_view packet, GError **error);

/* What the first of some streams is fed with. */
struct feed {
    int input_fd;  /* Or -1. */
    int resize_fd; /* A signalfd for SIGWINCH, or -1. */
};
#define NO_FEED ((struct feed){-1, -1})

/* Prints what the nodes send, until all of the streams have ended. */
bool streams_follow(struct cli *cli, struct stream **streams, size_t count, struct feed feed,
                    GError **error);

/* The size of the terminal on standard input. */
void stream_put_window(struct stream *stream);
