#include "cmd/waka-step/mpi/pmix_library.h"

#include <dlfcn.h>

#include "proto/error.h"

struct pmix_library libpmix;

bool pmix_library_load(GError **error)
{
    /* Its own plugins look for its symbols. */
    void *library = dlopen("libpmix.so.2", RTLD_LAZY | RTLD_GLOBAL);
    bool has_all = library;
#define X(name) has_all = has_all && (libpmix.name = dlsym(library, "PMIx_" #name));
    PMIX_FUNCTIONS(X)
#undef X
    return has_all || fail(error, FAILED, "%s", dlerror());
}

bool pmix_library_check(pmix_status_t status, GError **error)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED ||
           fail(error, FAILED, "%s", libpmix.Error_string(status));
}

static void clear_info(void *info)
{
    libpmix.Value_destruct(&((pmix_info_t *)info)->value);
}

GArray *info_list_new(void)
{
    GArray *list = g_array_new(false, true, sizeof(pmix_info_t));
    g_array_set_clear_func(list, clear_info);
    return list;
}

void info_list_add(GArray *list, const char *key, const void *value, pmix_data_type_t type)
{
    g_array_set_size(list, list->len + 1);
    libpmix.Info_load(&g_array_index(list, pmix_info_t, list->len - 1), key, value, type);
}
