executable('bench-pass', 'pass.c', 'workload.c', dependencies: [sched])
