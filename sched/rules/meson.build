sched_sources += files('chores.c', 'levels.c', 'rules.c')
