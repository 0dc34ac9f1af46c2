# Each folder adds its files, and the names under which `waka` answers as its commands.
slurm_names = []
slurm_sources = files(
  'style.c',
)

subdir('accounting')
subdir('queue')
subdir('steps')
subdir('submit')
