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

# Slurm's names are here too, for the PATH of jobs on a host where the usual ones are a live Slurm's.
slurm_spare_dir = get_option('libexecdir') / 'waka' / 'slurm'
configure_file(output: 'folders.h',
               configuration: {'SPARE_NAMES_FROM_BINDIR': '"../@0@"'.format(slurm_spare_dir)})
