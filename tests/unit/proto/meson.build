unit_tests += [
  ['link', files('link.c'), [net]],
  ['settings', files('settings.c'), [daemon]],
]
