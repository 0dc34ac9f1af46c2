/* The memory of a message, for the files behind proto/message.h. */
#pragma once

#include <stddef.h>

/* With one reference. If it borrows, it holds `lender`, and `borrowed_bytes` count as its own. */
void *message_block_new(size_t size, const void *lender, size_t borrowed_bytes);
