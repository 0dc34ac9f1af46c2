unit_tests += [['reference', files('main.c', 'reasons.c', 'slow.c', 'world.c'), [sched]]]
