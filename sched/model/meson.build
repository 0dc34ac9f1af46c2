sched_sources += files('draft.c', 'holdings.c', 'model.c', 'unfinished.c')
