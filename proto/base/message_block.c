#include "proto/base/message_block.h"

struct header {
    gatomicrefcount references;
    uint32_t memory_bytes;
    const void *lender;
};

static struct header *header_of(const void *message)
{
    return (struct header *)message - 1;
}

void *message_block_new(size_t size, const void *lender, size_t borrowed_bytes)
{
    struct header *header = g_malloc(sizeof *header + size);
    g_atomic_ref_count_init(&header->references);
    header->memory_bytes = MIN(size + borrowed_bytes, UINT32_MAX);
    header->lender = message_ref(lender);
    return header + 1;
}

const void *message_ref(const void *message)
{
    if (message)
        g_atomic_ref_count_inc(&header_of(message)->references);
    return message;
}

void message_unref(const void *message)
{
    while (message && g_atomic_ref_count_dec(&header_of(message)->references)) {
        struct header *header = header_of(message);
        message = header->lender;
        g_free(header);
    }
}

void message_unref_at(void *variable)
{
    message_unref(*(const void **)variable);
}

size_t message_memory_bytes(const void *message)
{
    return header_of(message)->memory_bytes;
}
