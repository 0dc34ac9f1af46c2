#include "proto/auth/users.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

#include "proto/base/idioms.h"

enum {
    RECORD_BYTES = 16 << 10,
    USUAL_GROUP_COUNT = 64,
};

static char *group_name(gid_t id)
{
    /* A group's record lists its members, so it can be of any size. */
    for (size_t size = RECORD_BYTES;; size *= 4) {
        g_autofree char *strings = g_malloc(size);
        struct group record, *found;
        if (getgrgid_r(id, &record, strings, size, &found) != ERANGE)
            return found ? g_utf8_make_valid(found->gr_name, -1) : g_strdup_printf("%u", id);
    }
}

static const Waka__Caller *caller_of(const struct passwd *user, gid_t effective_group,
                                     GError **error)
{
    int count = USUAL_GROUP_COUNT;
    g_autofree gid_t *ids = NULL;
    do
        ids = g_renew(gid_t, ids, count);
    while (getgrouplist(user->pw_name, user->pw_gid, ids, &count) < 0);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(groups, group_name(effective_group));
    for (int i = 0; i < count; i++)
        if (ids[i] != effective_group)
            g_ptr_array_add(groups, group_name(ids[i]));

    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.user = user->pw_name;
    caller.group = groups->pdata[0];
    caller.groups = (char **)groups->pdata;
    caller.n_groups = groups->len;
    return message_copy(&caller)
               ?: fail_null(error, DENIED, "the name of user %u is not UTF-8", user->pw_uid);
}

const Waka__Caller *user_by_id(uid_t user, gid_t effective_group, GError **error)
{
    char strings[RECORD_BYTES];
    struct passwd record, *found;
    getpwuid_r(user, &record, strings, sizeof strings, &found);
    if (found)
        return caller_of(found, effective_group, error);
    return fail_null(error, DENIED, "user %u has no name on this host", user);
}

const Waka__Caller *user_by_name(const char *name)
{
    char strings[RECORD_BYTES];
    struct passwd record, *found;
    getpwnam_r(name, &record, strings, sizeof strings, &found);
    return found ? caller_of(found, found->pw_gid, NULL) : NULL;
}
