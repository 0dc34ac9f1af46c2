unit_tests += [['draft', files('draft.c'), [sched]]]
