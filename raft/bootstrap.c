#include "raft/bootstrap.h"

#include <raft.h>
#include <raft/uv.h>
#include <sys/stat.h>

#include "proto/error.h"

static void on_put(struct raft_io_snapshot_put *request, int status)
{
    *(int *)request->data = status;
}

/* The two buffers are what apply.c takes a snapshot to be. */
static int put_snapshot(struct raft_io *io, uv_loop_t *loop, struct raft_snapshot snapshot,
                        GBytes *image)
{
    size_t size = g_bytes_get_size(image);
    uint64_t size_field = GUINT64_TO_BE(size);
    struct raft_buffer parts[] = {{&size_field, sizeof size_field},
                                  {(void *)g_bytes_get_data(image, NULL), size}};
    snapshot.bufs = parts;
    snapshot.n_bufs = G_N_ELEMENTS(parts);
    int outcome = RAFT_CANCELED;
    struct raft_io_snapshot_put request = {.data = &outcome};
    int status = io->set_term(io, snapshot.term);
    if (status == 0)
        status = io->snapshot_put(io, 1, &request, &snapshot, on_put);
    uv_run(loop, UV_RUN_DEFAULT);
    return status ?: outcome;
}

static void on_closed(struct raft_io *io)
{
}

/* libraft's files come with a transport, which here never listens or connects. */
static bool write_files(const char *directory, struct raft_snapshot snapshot, GBytes *image,
                        GError **error)
{
    uv_loop_t loop;
    struct raft_uv_transport transport = {.version = 1};
    struct raft_io io = {0};
    const struct raft_server *anybody = &snapshot.configuration.servers[0];
    if (uv_loop_init(&loop) != 0 || raft_uv_tcp_init(&transport, &loop) != 0 ||
        raft_uv_init(&io, &loop, directory, &transport) != 0 ||
        io.init(&io, anybody->id, anybody->address) != 0)
        return fail(error, FAILED, "cannot start a log in %s: %s", directory, io.errmsg);
    int status = put_snapshot(&io, &loop, snapshot, image);
    io.close(&io, on_closed);
    uv_run(&loop, UV_RUN_DEFAULT);
    raft_uv_close(&io);
    raft_uv_tcp_close(&transport);
    uv_loop_close(&loop);
    return status == 0 || fail(error, FAILED, "cannot write a snapshot in %s: %s", directory,
                               raft_strerror(status));
}

bool bootstrap_from_image(const char *directory, const struct replication_member *members,
                          size_t member_count, uint64_t index, uint64_t term, GBytes *image,
                          GError **error)
{
    if (mkdir(directory, 0700) != 0)
        return fail_errno(error, "cannot create %s", directory);
    struct raft_snapshot snapshot = {.index = index, .term = term, .configuration_index = index};
    raft_configuration_init(&snapshot.configuration);
    int status = 0;
    for (size_t i = 0; i < member_count && status == 0; i++)
        status = raft_configuration_add(&snapshot.configuration, members[i].id, members[i].address,
                                        RAFT_VOTER);
    bool seeded = status == 0 ? write_files(directory, snapshot, image, error)
                              : fail(error, FAILED, "cannot record the first members: %s",
                                     raft_strerror(status));
    raft_configuration_close(&snapshot.configuration);
    return seeded;
}
