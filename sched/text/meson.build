sched_sources += files('dates.c', 'hostlist.c', 'hostrange.c', 'units.c')
