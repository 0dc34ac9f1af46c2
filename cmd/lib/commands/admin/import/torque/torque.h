/* A Torque server's settings, on their way to becoming configuration. */
#pragma once

#include "cmd/lib/commands/admin/import/writer.h"

struct torque {
    struct arena *arena;
    struct foreign_object server;
    struct foreign_objects queues, nodes;
};

/* Takes a nodes file or a qmgr dump, whichever it is. An error names its line. */
bool torque_read(struct torque *torque, struct cli *cli, const char *path, GError **error);

void torque_write(const struct torque *torque, struct import_writer *writer);
