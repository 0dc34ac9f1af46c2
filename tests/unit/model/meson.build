unit_tests += [['draft', files('draft.c'), [sched]], ['leader', files('leader.c'), [state]]]
unit_tests += [['outcome', files('outcome.c'), [sched]]]
unit_tests += [['clock_log', files('clock_log.c'), [sched]]]
