unit_tests += [['draft', files('draft.c'), [sched]], ['leader', files('leader.c'), [ledger]]]
unit_tests += [['outcome', files('outcome.c'), [sched]]]
