/* The authorities in a ca.pem: one, or during a rotation the old one and then the new. */
#pragma once

#include <stdint.h>

#include "proto/error.h"

struct x509_st;

typedef struct roots {
    /* 32 hexadecimal digits, derived from the first authority that the cluster ever had. */
    char *cluster_id;
    GPtrArray *certificates; /* Of X509. Never empty. */
} Roots;

/* Passes over any certificate that is not of the same cluster as the first. */
struct roots *roots_load(const char *path, GError **error);
void roots_free(struct roots *roots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Roots, roots_free)

struct x509_st *roots_newest(const struct roots *roots);

/* Tells one authority from another. Never 0. */
uint64_t root_id(const struct x509_st *authority);
bool roots_contain(const struct roots *roots, uint64_t id);
