unit_tests += [['reservations', files('reservations.c'), [cli]]]
