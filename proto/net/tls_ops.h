/* The functions through which a buffered socket reaches TLS. A program that never starts TLS
 * need not be linked with OpenSSL. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "proto/error.h"

struct ssl_st;

struct tls_ops {
    /* Both return the number of bytes moved, 0 if the socket is not ready, and -1 on failure. */
    ssize_t (*read)(struct ssl_st *tls, uint8_t *data, size_t size, GError **error);
    ssize_t (*write)(struct ssl_st *tls, const uint8_t *data, size_t size, GError **error);
    void (*free)(struct ssl_st *tls);
};

/* The ways in which a connection ends, the second by errno. Always false. */
bool fail_closed(GError **error);
bool fail_broken(GError **error);
