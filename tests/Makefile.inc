CLI_TESTS = \
	tests/cli/stale.test \
	tests/cli/targets.test \
	tests/cli/damage.test \
	tests/cli/encodings.test \
	tests/cli/library.test \
	tests/cli/places.test \
	tests/cli/build.test \
	tests/cli/commands.test

TESTS = $(CLI_TESTS)
EXTRA_DIST += $(CLI_TESTS) tests/cli/harness.sh tests/cli/driver-leaks.supp

LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/autotools/tap-driver.sh
TEST_LOG_DRIVER = $(LOG_DRIVER)
AM_LOG_DRIVER_FLAGS = --comments
AM_TEST_LOG_DRIVER_FLAGS = --comments
AM_TESTS_ENVIRONMENT = export BUILD_DIR='$(abs_builddir)' CMOCKA_MESSAGE_OUTPUT=TAP \
	CC='$(CC)' CXX='$(CXX)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' MAKE='$(MAKE)';

# -rpath makes libtool build a shared object of something that is not installed.
check_LTLIBRARIES = tests/spy.la
tests_spy_la_SOURCES = tests/icd/spy.c
tests_spy_la_LDFLAGS = -module -avoid-version -rpath /nowhere

check_PROGRAMS = tests/probe
tests_probe_SOURCES = tests/apps/probe.c
tests_probe_LDFLAGS = $(IN_PLACE) -pthread
