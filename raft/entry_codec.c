#include "raft/entry_codec.h"

#include <zlib.h>

#include "raft/fatal.h"

struct entry_header {
    uint32_t size;
    uint32_t checksum;
};

static size_t sealed_size(size_t command_size)
{
    return sizeof(struct entry_header) + (command_size + 7) / 8 * 8;
}

struct raft_buffer entry_codec_seal(const void *command, size_t size)
{
    g_assert(size <= UINT32_MAX);
    struct entry_header *header = allocated(raft_calloc(1, sealed_size(size)));
    header->size = GUINT32_TO_BE(size);
    if (size > 0) {
        header->checksum = GUINT32_TO_BE(crc32_z(0, command, size));
        memcpy(header + 1, command, size);
    }
    return (struct raft_buffer){header, sealed_size(size)};
}

bool entry_codec_open(const void *bytes, size_t size, struct entry_codec *entry_codec)
{
    struct entry_header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    entry_codec->command = (const char *)bytes + sizeof header;
    entry_codec->command_size = GUINT32_FROM_BE(header.size);
    entry_codec->size = sealed_size(entry_codec->command_size);
    return entry_codec->size <= size &&
           GUINT32_FROM_BE(header.checksum) ==
               crc32_z(0, entry_codec->command, entry_codec->command_size);
}
