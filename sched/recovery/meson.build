sched_sources += files('adoption.c', 'recovery.c')
