slurm_names += []
slurm_sources += files(
  'commands.c',
)
