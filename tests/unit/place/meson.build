unit_tests += [
  ['availability', files('availability.c', 'fixture.c'), [sched]],
  ['select', files('select.c', 'fixture.c'), [sched]],
  ['split', files('split.c', 'fixture.c'), [sched]],
]
