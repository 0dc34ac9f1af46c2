unit_tests += [
  ['gres', files('gres.c'), [sched]],
  ['nodeset', files('nodeset.c'), [sched]],
]
