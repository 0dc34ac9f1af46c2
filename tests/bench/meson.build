executable('bench-pass', 'pass.c', 'workload.c', dependencies: [sched])
executable('crowd', 'crowd.c', dependencies: [agent_core, daemon])
executable('flood', 'flood.c', dependencies: daemon)
executable('spawn', 'spawn.c')

slurm = meson.get_compiler('c').find_library('slurm', required: false)
if slurm.found()
  executable('slurm-flood', 'slurm_flood.c', dependencies: [glib, slurm])
endif
