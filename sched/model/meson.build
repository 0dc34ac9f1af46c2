sched_sources += files('draft.c', 'model.c')
