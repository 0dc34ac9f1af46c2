#include "sched/rules/config/linter.h"

#include "sched/config/table.h"

void lint_qos(struct linter *linter, const struct setting *setting, const char *qos)
{
    if (names_include(DEFAULT_NAME " ALL", qos) ||
        g_hash_table_contains(linter->granted_qos, qos) ||
        g_hash_table_contains(linter->granted_qos, "ALL"))
        return;
    lint_warn(linter, setting, "nobody can get QOS %s, which is in no QLIST or QDEF%s", qos,
              config_has_class(linter->config, qos) ? "; the class of that name is unrelated" : "");
}
