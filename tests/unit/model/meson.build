unit_tests += [['draft', files('draft.c'), [sched]], ['leader', files('leader.c'), [ledger]]]
