slurm_names += ['sbatch']
slurm_sources += files(
  'commands.c',
  'dialect.c',
  'directives.c',
  'export.c',
  'geometry.c',
  'options.c',
  'streams.c',
  'timing.c',
)
