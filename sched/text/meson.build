sched_sources += files('dates.c', 'hostlist.c', 'hostrange.c', 'suggest.c', 'units.c')
