#include "sched/policy/limit_usage.h"

#include "proto/base/idioms.h"
#include "sched/policy/internal.h"

struct limit_usage *limit_usage_find(struct policy *policy, const char *format, ...)
{
    g_autofree char *key = format_varargs(format);

    struct limit_usage *usage = g_hash_table_lookup(policy->limit_usages, key);
    if (!usage) {
        usage = g_new0(struct limit_usage, 1);
        g_hash_table_insert(policy->limit_usages, g_steal_pointer(&key), usage);
    }
    return usage;
}

static void drop_queue(struct limit_usage *usage)
{
    g_clear_pointer(&usage->queued_turns, g_array_unref);
    usage->turns_taken = 0;
}

void limit_usage_free(struct limit_usage *usage)
{
    profile_destroy(&usage->profile);
    drop_queue(usage);
    g_free(usage);
}

void limit_usage_reset(struct limit_usage *usage)
{
    profile_reset(&usage->profile);
    drop_queue(usage);
    usage->count = 0;
}

void limit_usage_drop_turns(struct limit_usage *usage)
{
    profile_remove_turns(&usage->profile);
    drop_queue(usage);
}
