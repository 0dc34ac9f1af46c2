#include "cmd/lib/commands/admin/cluster/ports.h"

#include <netinet/in.h>
#include <unistd.h>

#include "proto/base/idioms.h"

enum {
    FIRST_PORT = 16000,
    END_PORT = 32000,
    TRIES = 200,
};

static void close_descriptor(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

void descriptor_keep(struct arena *arena, int fd)
{
    arena_keep(arena, GINT_TO_POINTER(fd), close_descriptor);
}

char *port_reserve(struct arena *arena, GError **error)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0)
        descriptor_keep(arena, fd);
    for (int try = 0; fd >= 0 && try < TRIES; try++) {
        unsigned port = g_random_int_range(FIRST_PORT, END_PORT);
        struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
        /* Allowing reuse only after binding lets the replica in, but not another caller of this. */
        if (bind(fd, &address, sizeof address) == 0 &&
            setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int)) == 0)
            return arena_printf(arena, "127.0.0.1:%u", port);
    }
    return fail_errno_null(error, "cannot find a free port");
}
