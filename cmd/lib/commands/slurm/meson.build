# Each folder adds its files, and the names under which `waka` answers as its commands.
slurm_names = []
slurm_sources = files(
  'style.c',
  'text/columns.c',
  'text/ids.c',
  'text/sizes.c',
  'text/states.c',
  'text/times.c',
)

subdir('accounting')
subdir('queue')
subdir('steps')
subdir('submit')
