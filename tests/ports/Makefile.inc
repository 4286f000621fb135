# Programs for windows.test and the benchmark.
noinst_PROGRAMS += tests/ports/windows_app tests/ports/windows_loader tests/bench/hit
tests_ports_windows_app_SOURCES = tests/ports/windows_app.c tests/apps/whole_file.c tests/apps/whole_file.h
tests_ports_windows_app_LDFLAGS = -municode
tests_ports_windows_loader_SOURCES = tests/ports/windows_loader.c tests/apps/whole_file.c tests/apps/whole_file.h
tests_bench_hit_SOURCES = tests/bench/hit.c tests/apps/whole_file.c tests/apps/whole_file.h
