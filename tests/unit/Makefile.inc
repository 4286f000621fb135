if HAVE_CMOCKA
UNIT_TESTS = \
	tests/unit/application tests/unit/diff \
	tests/unit/diagnostics tests/unit/options tests/unit/pocl tests/unit/scan \
	tests/unit/settings tests/unit/span tests/unit/store tests/unit/symbols
if WITH_REMOTE
UNIT_TESTS += tests/unit/remote
endif
if WINDOWS
UNIT_TESTS += tests/unit/windows
else
UNIT_TESTS += tests/unit/fetch_helper tests/unit/flow tests/unit/layer tests/unit/room \
	tests/unit/runner
endif
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

check_LTLIBRARIES += tests/unit/libsupport.la
tests_unit_libsupport_la_SOURCES = \
	tests/unit/keys.c tests/unit/keys.h tests/unit/support.c tests/unit/support.h
tests_unit_libsupport_la_LIBADD = libcommands.la $(CMOCKA_LIBS)

tests_unit_application_LDADD = tests/unit/libsupport.la
tests_unit_diff_LDADD = tests/unit/libsupport.la
tests_unit_fetch_helper_LDADD = tests/unit/libsupport.la
tests_unit_diagnostics_LDADD = tests/unit/libsupport.la
tests_unit_options_LDADD = tests/unit/libsupport.la
tests_unit_pocl_LDADD = tests/unit/libsupport.la
tests_unit_remote_LDADD = tests/unit/libsupport.la
tests_unit_room_LDADD = tests/unit/libsupport.la
tests_unit_runner_LDADD = tests/unit/libsupport.la
tests_unit_scan_LDADD = tests/unit/libsupport.la
tests_unit_settings_LDADD = tests/unit/libsupport.la
tests_unit_span_LDADD = tests/unit/libsupport.la
tests_unit_store_LDADD = tests/unit/libsupport.la
tests_unit_symbols_LDADD = tests/unit/libsupport.la
tests_unit_windows_LDADD = tests/unit/libsupport.la

if !WINDOWS
check_LTLIBRARIES += tests/unit/libfake.la
endif
tests_unit_libfake_la_SOURCES = tests/unit/fake_driver.c tests/unit/fake_driver.h
tests_unit_libfake_la_LIBADD = $(CMOCKA_LIBS)
tests_unit_libfake_la_LDFLAGS = -shared -avoid-version -rpath /nowhere
tests_unit_flow_LDADD = tests/unit/libfake.la tests/unit/libsupport.la
tests_unit_flow_LDFLAGS = $(IN_PLACE)
tests_unit_layer_CPPFLAGS = $(AM_CPPFLAGS) -DLAYER_PATH='"$(abs_builddir)/.libs/libclcc-layer.so"'
tests_unit_layer_LDADD = tests/unit/libfake.la tests/unit/libsupport.la
tests_unit_layer_LDFLAGS = $(IN_PLACE)

# For a build that cannot run here by itself: see tests/ports.
unit-tests: $(UNIT_TESTS:=$(EXEEXT))
else
TESTS += tests/unit/missing.test
endif
