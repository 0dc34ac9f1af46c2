#include "sched/rules/cluster/migrations.h"

const struct migration migrations[] = {
    [1] = {"the first format"},
    [2] = {"nothing had to be rewritten"},
};
