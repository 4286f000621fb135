# The longest first, for make -j.
CLI_TESTS = \
	tests/cli/layer.test \
	tests/cli/link.test \
	tests/cli/random.test \
	tests/cli/late.test \
	tests/cli/harm.test \
	tests/cli/stale.test \
	tests/cli/portable.test \
	tests/cli/inspect.test \
	tests/cli/stand-in.test \
	tests/cli/check.test \
	tests/cli/profiles.test \
	tests/cli/architectures.test \
	tests/cli/modules.test \
	tests/cli/doors.test \
	tests/cli/damage.test \
	tests/cli/library.test \
	tests/cli/vendored.test \
	tests/cli/faults.test \
	tests/cli/crowds.test \
	tests/cli/remote.test \
	tests/cli/remote-faults.test \
	tests/cli/finish.test \
	tests/cli/worker.test \
	tests/cli/waits.test \
	tests/cli/memory.test \
	tests/cli/upgrade.test \
	tests/cli/targets.test \
	tests/cli/encodings.test \
	tests/cli/places.test \
	tests/cli/pack.test \
	tests/cli/leaks.test \
	tests/cli/recording.test \
	tests/cli/limits.test \
	tests/cli/shipping.test \
	tests/cli/bundling.test \
	tests/cli/amalgamation.test \
	tests/cli/unlinked.test \
	tests/cli/spirv.test \
	tests/cli/cubin.test \
	tests/cli/tutorial.test \
	tests/cli/run.test \
	tests/cli/loaders.test \
	tests/cli/look-ahead.test \
	tests/cli/env.test \
	tests/cli/logs.test \
	tests/cli/why.test \
	tests/cli/answers.test \
	tests/cli/thorough.test \
	tests/cli/build.test \
	tests/cli/outputs.test \
	tests/cli/commands.test \
	tests/cli/harness.test \
	tests/cli/layers.test \
	tests/cli/quick.test \
	tests/cli/release.test

TESTS += $(CLI_TESTS)
check_DATA = $(AMALGAMATION)
EXTRA_DIST += $(CLI_TESTS) tests/cli/harness.sh tests/cli/servers.sh tests/cli/driver-leaks.supp \
	tests/cli/assertions.sh tests/cli/fixtures.sh tests/cli/doors.sh \
	tests/cli/long-run tests/cli/steps.sh tests/cli/switching.sh tests/cli/releases.sh tests/apps/bad_server.py tests/apps/from_memory.py tests/apps/dead_code.py tests/apps/argon.py tests/apps/cuda_occupancy.py \
	tests/apps/outside.c tests/apps/include_trees.py tests/unit/missing.test tests/data \
	tests/drivers tests/ports

LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/autotools/tap-driver.sh
TEST_LOG_DRIVER = $(LOG_DRIVER)
AM_LOG_DRIVER_FLAGS = --comments
# A script that dies lacks its plan, so its status adds nothing.
AM_TEST_LOG_DRIVER_FLAGS = --comments --ignore-exit
AM_TESTS_ENVIRONMENT = export BUILD_DIR='$(abs_builddir)' SOURCE_DIR='$(abs_srcdir)' \
	CMOCKA_MESSAGE_OUTPUT=TAP AMONG_OTHER_SCRIPTS=1 \
	CC='$(CC)' CXX='$(CXX)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' MAKE='$(MAKE)';

check-quick:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='tests/cli/quick.test $(UNIT_TESTS)'

check-new:
	DRIVER_AGE=new $(MAKE) $(AM_MAKEFLAGS) check TESTS='$(CLI_TESTS)'

# A line of the list that names no case would be a check that never runs.
check-long:
	LONG_RUN=1 $(MAKE) $(AM_MAKEFLAGS) check TESTS='$(CLI_TESTS)'
	@sed -n 's/^ok [0-9]* - \([^#]*]\).*/\1/p' $(CLI_TESTS:.test=.log) >long-run.done
	@! grep -v '^#' $(srcdir)/tests/cli/long-run | grep -vxFf long-run.done | sed 's/^/no such case: /' | grep .
CLEANFILES += long-run.done

# -rpath makes libtool build a shared object of something that is not installed.
check_LTLIBRARIES += tests/spy.la
tests_spy_la_SOURCES = tests/icd/spy.c tests/icd/driver_entry.c tests/icd/layer_entry.c \
	tests/icd/layer_entry.h
tests_spy_la_LDFLAGS = -module -avoid-version -rpath /nowhere -Wl,-z,nodelete

check_LTLIBRARIES += tests/stopwatch.la
tests_stopwatch_la_SOURCES = tests/icd/stopwatch.c tests/icd/layer_entry.c tests/icd/layer_entry.h \
	lib/os/clock.c
tests_stopwatch_la_LDFLAGS = -module -avoid-version -rpath /nowhere -Wl,--no-undefined

check_LTLIBRARIES += tests/managing_loader.la
tests_managing_loader_la_SOURCES = tests/icd/managing_loader.c
tests_managing_loader_la_LDFLAGS = -module -avoid-version -rpath /nowhere

check_LTLIBRARIES += tests/impostor.la
tests_impostor_la_SOURCES = tests/icd/impostor.c tests/icd/impostor.h tests/icd/impostor_cuda.c
tests_impostor_la_LDFLAGS = -module -avoid-version -rpath /nowhere

MACHINE_CODE = tests/apps/machine_code.c tests/apps/machine_code.h
WHOLE_FILE = tests/apps/whole_file.c tests/apps/whole_file.h
ANSWERS = tests/apps/answers.c tests/apps/answers.h $(MACHINE_CODE)
THREADED_LINKS = tests/apps/threaded_links.c tests/apps/threaded_links.h
check_PROGRAMS += tests/probe
tests_probe_SOURCES = tests/apps/probe.c $(MACHINE_CODE)
tests_probe_LDFLAGS = $(IN_PLACE) -pthread

check_PROGRAMS += tests/random_calls tests/layer_cases tests/late_loader
tests_random_calls_SOURCES = tests/apps/random_calls.c $(ANSWERS) $(THREADED_LINKS) $(WHOLE_FILE)
tests_random_calls_LDFLAGS = $(IN_PLACE) -pthread
tests_layer_cases_SOURCES = tests/apps/layer_cases.c $(ANSWERS)
tests_layer_cases_LDFLAGS = $(IN_PLACE) -pthread
tests_late_loader_SOURCES = tests/apps/late_loader.c
tests_late_loader_LDADD =

check_PROGRAMS += tests/opener
tests_opener_SOURCES = tests/apps/opener.c
tests_opener_LDADD = libclcc.la
tests_opener_LDFLAGS = $(IN_PLACE)

check_PROGRAMS += tests/launcher tests/features
tests_launcher_SOURCES = tests/apps/launcher.c $(WHOLE_FILE)
tests_launcher_LDFLAGS = $(IN_PLACE)
tests_features_SOURCES = tests/apps/features.c
tests_features_LDFLAGS = $(IN_PLACE)

check_PROGRAMS += tests/programs
tests_programs_SOURCES = tests/apps/programs.c $(WHOLE_FILE)
tests_programs_LDFLAGS = $(IN_PLACE)

check_PROGRAMS += tests/steps
tests_steps_SOURCES = tests/apps/steps.c $(ANSWERS) $(THREADED_LINKS) $(WHOLE_FILE)
tests_steps_LDFLAGS = $(IN_PLACE) -pthread

check_PROGRAMS += tests/many tests/key_of tests/identify tests/from_record
tests_many_SOURCES = tests/apps/many.c
tests_many_LDFLAGS = $(IN_PLACE)
tests_key_of_SOURCES = tests/apps/key_of.c
tests_key_of_LDADD = libapi.la $(OPENCL_LIBS)
tests_identify_SOURCES = tests/apps/identify.c
tests_identify_LDADD = libapi.la $(OPENCL_LIBS)
tests_from_record_SOURCES = tests/apps/from_record.c
tests_from_record_LDADD = libapi.la $(OPENCL_LIBS)

# These hold the library's code themselves, with its calls wrapped: see tests/faults/inject.h.
INJECT = tests/faults/inject.c tests/faults/inject.h
WRAPPED = read pread stat lstat fstat access unlink opendir fdopendir mkdir mkdtemp rename link \
	linkat write open fcntl malloc calloc realloc free target_of
WRAP = $(WRAPPED:%=-Wl,--wrap=%)
check_PROGRAMS += tests/sweep tests/faulty_probe tests/faulty_clcc
tests_sweep_SOURCES = tests/faults/sweep.c $(INJECT)
tests_sweep_LDADD = libexample.la libapi.la
tests_sweep_LDFLAGS = $(WRAP)
tests_faulty_probe_SOURCES = tests/apps/probe.c $(MACHINE_CODE) $(INJECT)
tests_faulty_probe_LDADD = libexample.la libapi.la
tests_faulty_probe_LDFLAGS = $(WRAP) -pthread
tests_faulty_clcc_SOURCES = src/main.c $(INJECT)
tests_faulty_clcc_LDADD = libcommands.la
tests_faulty_clcc_LDFLAGS = $(WRAP)

# Programs that others wrote, which are large, and whole installations, which are slow.
APP_TESTS = \
	tests/apps/piglit-layer.test tests/apps/applications.test tests/apps/piglit-build.test \
	tests/apps/stand-ins.test tests/apps/check.test tests/apps/install.test \
	tests/apps/packages.test tests/apps/science.test tests/apps/switching.test
EXTRA_DIST += $(APP_TESTS) tests/apps/blas.c tests/apps/arrays.py tests/apps/trees.sh

check-apps: dist
	$(srcdir)/build-aux/install-packages piglit libclblast-dev ffmpeg python3-pyopencl python3-mako \
		darktable hashcat fish systemd jupyter-client python3-ipykernel openmpi-bin iproute2 \
		debootstrap debhelper lintian
	test -d science || micromamba create -qy -p '$(abs_builddir)/science' -c conda-forge \
		--override-channels 'gromacs=*=nompi_h*' openmm
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(APP_TESTS)'

EXTRA_DIST += tests/corpus

# CORPUS=sample takes a few of the programs.
check-corpus:
	$(srcdir)/build-aux/install-packages libclblast-dev libegl1 $$(test '$(CORPUS)' = sample || echo hashcat)
	$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/corpus/corpus.test

EXTRA_DIST += tests/apps/s3.test

check-s3:
	$(srcdir)/build-aux/install-packages curl
	command -v weed >/dev/null || test -d seaweedfs || \
		micromamba create -qy -p '$(abs_builddir)/seaweedfs' -c conda-forge --override-channels seaweedfs
	PATH="$$PATH:$(abs_builddir)/seaweedfs/bin" $(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/apps/s3.test

EXTRA_PROGRAMS = tests/bench/hit tests/bench/internals tests/bench/overhead
tests_bench_overhead_LDFLAGS = $(IN_PLACE)
tests_bench_hit_SOURCES = tests/bench/hit.c $(WHOLE_FILE)
tests_bench_hit_LDFLAGS = $(IN_PLACE)
tests_bench_internals_LDADD = libapi.la $(OPENCL_LIBS)
EXTRA_DIST += tests/bench/common.sh tests/bench/costs.sh tests/bench/first_result.sh \
	tests/bench/first_result.py tests/bench/precompile.sh tests/bench/remote.sh tests/bench/chart.awk
CLEANFILES += $(EXTRA_PROGRAMS) chart.tsv performance.svg

bench: all $(check_LTLIBRARIES) $(check_PROGRAMS) $(EXTRA_PROGRAMS)
	@rm -f chart.tsv
	@status=0; for part in first_result costs precompile remote; do \
		BUILD_DIR=. CC='$(CC)' AMONG_OTHER_SCRIPTS=1 $(srcdir)/tests/bench/$$part.sh || status=1; \
	done; exit $$status
	@test ! -e chart.tsv || $(AWK) -f $(srcdir)/tests/bench/chart.awk chart.tsv >performance.svg

EXTRA_DIST += tests/fuzz

fuzz: config.h cards.c
	$(srcdir)/build-aux/install-packages clang libclang-rt-dev
	@LIBS='$(LIBS) $(ZLIB_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS) $(YAML_LIBS) $(SODIUM_LIBS)' \
		 $(srcdir)/tests/fuzz/run.sh
