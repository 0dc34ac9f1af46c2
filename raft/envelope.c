#include "raft/envelope.h"

#include <glib.h>
#include <zlib.h>

#include "raft/fatal.h"

struct header {
    uint32_t size;
    uint32_t checksum;
};

static size_t sealed_size(size_t command_size)
{
    return sizeof(struct header) + (command_size + 7) / 8 * 8;
}

struct raft_buffer envelope_seal(const void *command, size_t size)
{
    g_assert(size <= UINT32_MAX);
    struct header *header = allocated(raft_calloc(1, sealed_size(size)));
    header->size = GUINT32_TO_BE(size);
    if (size > 0) {
        header->checksum = GUINT32_TO_BE(crc32_z(0, command, size));
        memcpy(header + 1, command, size);
    }
    return (struct raft_buffer){header, sealed_size(size)};
}

bool envelope_open(const void *bytes, size_t size, struct envelope *envelope)
{
    struct header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    envelope->command = (const char *)bytes + sizeof header;
    envelope->command_size = GUINT32_FROM_BE(header.size);
    envelope->size = sealed_size(envelope->command_size);
    return envelope->size <= size && GUINT32_FROM_BE(header.checksum) ==
                                         crc32_z(0, envelope->command, envelope->command_size);
}
