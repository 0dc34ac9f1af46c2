sched_sources += files('config.c', 'parse.c')
