/* The form of a command in the log: its size and CRC-32 (4 big-endian bytes each), the command, and
 * zeros up to a multiple of 8 bytes, which libraft requires of every entry. */
#pragma once

#include <raft.h>

struct entry_codec {
    const void *command;
    size_t command_size;
    /* With header and padding. */
    size_t size;
};

/* The buffer comes from raft_malloc. */
struct raft_buffer entry_codec_seal(const void *command, size_t size);

/* Views the encoded entry at the start of `bytes`. False if it is damaged or cut short. */
bool entry_codec_open(const void *bytes, size_t size, struct entry_codec *entry_codec);
