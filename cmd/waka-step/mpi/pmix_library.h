/* libpmix, which is loaded only for a step that needs it. */
#pragma once

#include <glib.h>
#include <pmix.h>
#include <pmix_server.h>
#include <stdbool.h>

/* Without their prefix, `PMIx_`. */
#define PMIX_FUNCTIONS(X)                                                                          \
    X(Error_string)                                                                                \
    X(Info_load)                                                                                   \
    X(Value_destruct)                                                                              \
    X(generate_ppn)                                                                                \
    X(generate_regex)                                                                              \
    X(server_dmodex_request)                                                                       \
    X(server_finalize)                                                                             \
    X(server_init)                                                                                 \
    X(server_register_client)                                                                      \
    X(server_register_nspace)                                                                      \
    X(server_setup_fork)

extern struct pmix_library {
#define X(name) typeof(PMIx_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    PMIX_FUNCTIONS(X)
#undef X
} libpmix;

/* Fills `libpmix`. */
bool pmix_library_load(GError **error);

/* False, with libpmix's words for it, unless `status` is a success. */
bool pmix_library_check(pmix_status_t status, GError **error);

/* An array of pmix_info_t, which holds copies of its values. */
GArray *info_list_new(void);
void info_list_add(GArray *list, const char *key, const void *value, pmix_data_type_t type);
