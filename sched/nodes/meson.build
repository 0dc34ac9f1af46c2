sched_sources += files('orders.c', 'presence.c', 'requests.c', 'runs.c')
