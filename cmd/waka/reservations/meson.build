cli_sources += files(
  'commands.c',
  'create.c',
  'diagnose.c',
  'modify.c',
  'native.c',
  'shared.c',
  'showres.c',
)
classic_names += ['mrsvctl', 'releaseres', 'setres', 'showres']
