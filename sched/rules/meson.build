sched_sources += files('chores.c', 'future_times.c', 'levels.c', 'rules.c')
