# Each folder adds [name, sources, dependencies] rows. The programs use GLib's test framework.
unit_tests = []
foreach topic : ['agent', 'cli', 'config', 'history', 'model', 'place', 'policy', 'proto',
                 'raft', 'reference', 'reservations', 'resource', 'store']
  subdir(topic)
endforeach

foreach row : unit_tests
  test(row[0], executable('test-' + row[0], row[1], dependencies: row[2]), protocol: 'tap')
endforeach
