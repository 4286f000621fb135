# libcore is the flow that all doors share. libapi adds the public functions, and finds the
# OpenCL that the process has.
noinst_LTLIBRARIES += libcore.la libapi.la
LIBRARY_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden

CORE_FILES = \
	lib/base/amount.c \
	lib/base/amount.h \
	lib/base/arena.c \
	lib/base/arena.h \
	lib/base/buf.c \
	lib/base/buf.h \
	lib/base/cause.c \
	lib/base/cause.h \
	lib/base/cursor.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/hash.c \
	lib/base/hash.h \
	lib/base/limits.h \
	lib/base/map.c \
	lib/base/map.h \
	lib/base/path.c \
	lib/base/path.h \
	lib/base/platform.h \
	lib/base/record.c \
	lib/base/record.h \
	lib/base/span.c \
	lib/base/span.h \
	lib/base/words.c \
	lib/base/words.h \
	lib/flow/build.h \
	lib/flow/compile.c \
	lib/flow/describe.c \
	lib/flow/describe.h \
	lib/flow/driver_options.c \
	lib/flow/driver_options.h \
	lib/flow/fetch.c \
	lib/flow/find.c \
	lib/flow/link.c \
	lib/flow/link.h \
	lib/flow/load.c \
	lib/flow/plan.c \
	lib/flow/result.c \
	lib/flow/stages.h \
	lib/flow/store.c \
	lib/flow/work_groups.c \
	lib/flow/work_groups.h \
	lib/jobs/queue.c \
	lib/jobs/queue.h \
	lib/jobs/spawn.c \
	lib/jobs/spawn.h \
	lib/key/key.c \
	lib/key/key.h \
	lib/key/lexer.c \
	lib/key/lexer.h \
	lib/key/liveness.c \
	lib/key/liveness.h \
	lib/key/macros.c \
	lib/key/macros.h \
	lib/key/mentions.c \
	lib/key/mentions.h \
	lib/key/options.c \
	lib/key/options.h \
	lib/key/recipe.c \
	lib/key/recipe.h \
	lib/key/scan.c \
	lib/key/scan.h \
	lib/key/scan_graph.c \
	lib/key/scan_graph.h \
	lib/key/spirv.c \
	lib/key/spirv.h \
	lib/opencl/answer.h \
	lib/opencl/calls.c \
	lib/opencl/calls.h \
	lib/opencl/program.c \
	lib/opencl/program.h \
	lib/opencl/query.c \
	lib/opencl/query.h \
	lib/opencl/shape.c \
	lib/opencl/shape.h \
	lib/opencl/variables.h \
	lib/os/allowance.h \
	lib/os/clock.h \
	lib/os/cpu.c \
	lib/os/cpu.h \
	lib/os/elf.c \
	lib/os/elf.h \
	lib/os/encoding.c \
	lib/os/encoding.h \
	lib/os/encoding_convert.h \
	lib/os/file.h \
	lib/os/file_digest.c \
	lib/os/file_digest.h \
	lib/os/file_reading.c \
	lib/os/folder.h \
	lib/os/folder_paths.c \
	lib/os/graphics_card.h \
	lib/os/library_search.h \
	lib/os/loaded.h \
	lib/os/loaded_closure.c \
	lib/os/loaded_image.c \
	lib/os/loaded_image.h \
	lib/os/lock.h \
	lib/os/lock_waiting.c \
	lib/os/process.h \
	lib/os/retry.h \
	lib/os/search.h \
	lib/os/self.h \
	lib/os/thread.h \
	lib/pack/offers.c \
	lib/pack/offers.h \
	lib/pack/program_index.c \
	lib/pack/program_index.h \
	lib/remote/fetch_helper.c \
	lib/remote/fetch_helper.h \
	lib/remote/state.c \
	lib/remote/state.h \
	lib/serve/account.c \
	lib/serve/account.h \
	lib/serve/jobs.c \
	lib/serve/jobs.h \
	lib/serve/look_ahead.c \
	lib/serve/look_ahead.h \
	lib/serve/route.c \
	lib/serve/route.h \
	lib/serve/serve.c \
	lib/serve/serve.h \
	lib/store/application.c \
	lib/store/application.h \
	lib/store/cache.c \
	lib/store/cache.h \
	lib/store/compile_lock.c \
	lib/store/compile_lock.h \
	lib/store/entry.c \
	lib/store/entry.h \
	lib/store/journal.c \
	lib/store/journal.h \
	lib/store/kernels.c \
	lib/store/kernels.h \
	lib/store/meta.c \
	lib/store/meta.h \
	lib/store/pack.c \
	lib/store/pack.h \
	lib/store/settings.c \
	lib/store/settings.h \
	lib/store/store.c \
	lib/store/store.h \
	lib/store/trim.c \
	lib/store/trim.h \
	lib/target/device_macros.c \
	lib/target/device_macros.h \
	lib/target/identity.c \
	lib/target/identity.h \
	lib/target/target.c \
	lib/target/target.h \
	lib/vendor/amd.c \
	lib/vendor/bitcode.c \
	lib/vendor/bitcode.h \
	lib/vendor/intel.c \
	lib/vendor/intel.h \
	lib/vendor/macro_names.h \
	lib/vendor/mesa.c \
	lib/vendor/nvidia.c \
	lib/vendor/oclgrind.c \
	lib/vendor/pocl/archive.c \
	lib/vendor/pocl/archive.h \
	lib/vendor/pocl/own_cache.c \
	lib/vendor/pocl/own_cache.h \
	lib/vendor/pocl/pocl.c \
	lib/vendor/registry.c \
	lib/vendor/registry.h \
	lib/vendor/vendor.h
WINDOWS_FILES = \
	lib/os/windows/absent.c \
	lib/os/windows/clock.c \
	lib/os/windows/clock.h \
	lib/os/windows/encoding_convert.c \
	lib/os/windows/file.c \
	lib/os/windows/folder.c \
	lib/os/windows/loaded.c \
	lib/os/windows/lock.c \
	lib/os/windows/self.c \
	lib/os/windows/thread.c \
	lib/os/windows/wide.c \
	lib/os/windows/wide.h \
	lib/os/windows/wine.c \
	lib/os/windows/wine.h
POSIX_FILES = \
	lib/os/allowance.c \
	lib/os/clock.c \
	lib/os/command_line.c \
	lib/os/encoding_convert.c \
	lib/os/file.c \
	lib/os/folder.c \
	lib/os/graphics_card.c \
	lib/os/library_search.c \
	lib/os/loaded.c \
	lib/os/lock.c \
	lib/os/process.c \
	lib/os/self.c \
	lib/os/thread.c
if WINDOWS
libcore_la_SOURCES = $(CORE_FILES) $(WINDOWS_FILES)
else
libcore_la_SOURCES = $(CORE_FILES) $(POSIX_FILES)
endif
libcore_la_CFLAGS = $(LIBRARY_CFLAGS)
libcore_la_LIBADD = $(ZLIB_LIBS) $(XXHASH_LIBS)

libapi_la_SOURCES = \
	lib/api/api.h \
	lib/api/build.c \
	lib/api/by_name.c \
	lib/api/open.c \
	lib/api/report.c \
	lib/opencl/loader.c \
	lib/opencl/loader.h
libapi_la_CFLAGS = $(LIBRARY_CFLAGS)
libapi_la_LIBADD = libcore.la

include_HEADERS = lib/clcc.h
EXTRA_DIST += lib/libclcc.map

lib_LTLIBRARIES = libclcc.la
libclcc_la_SOURCES =
libclcc_la_LIBADD = libapi.la
if WINDOWS
libclcc_la_LDFLAGS = -shared -no-undefined -version-info 2:0:2 -export-symbols-regex '^clcc_'
else
libclcc_la_LDFLAGS = -shared -no-undefined -version-info 2:0:2 \
	-Wl,--version-script=$(srcdir)/lib/libclcc.map
endif
EXTRA_libclcc_la_DEPENDENCIES = lib/libclcc.map

# It stays loaded: an application may release programs after the loader has let go of its layers.
lib_LTLIBRARIES += libclcc-layer.la
libclcc_layer_la_SOURCES = \
	lib/layer/building.c \
	lib/layer/dispatch.c \
	lib/layer/dispatch.h \
	lib/layer/entry.c \
	lib/layer/extensions.c \
	lib/layer/kernels.c \
	lib/layer/launches.c \
	lib/layer/launches.h \
	lib/layer/layer.c \
	lib/layer/layer.h \
	lib/layer/linking.c \
	lib/layer/past.c \
	lib/layer/past.h \
	lib/layer/programs.c \
	lib/layer/queries.c \
	lib/layer/quirks.c \
	lib/layer/quirks.h \
	lib/layer/tracking.c \
	lib/layer/tracking.h \
	lib/os/library_access.h
libclcc_layer_la_CFLAGS = $(LIBRARY_CFLAGS)
libclcc_layer_la_LIBADD = libcore.la
libclcc_layer_la_LDFLAGS = -shared -module -avoid-version
if WINDOWS
libclcc_layer_la_SOURCES += lib/os/windows/library_access.c
libclcc_layer_la_LDFLAGS += -no-undefined -Wc,-static-libgcc -export-symbols-regex '^cl[A-Za-z]*Layer'
else
libclcc_layer_la_SOURCES += lib/os/library_access.c
libclcc_layer_la_LDFLAGS += -Wl,-z,defs -Wl,-z,nodelete -Wl,--version-script=$(srcdir)/lib/layer/layer.map
endif
EXTRA_libclcc_layer_la_DEPENDENCIES = lib/layer/layer.map
EXTRA_DIST += lib/layer/layer.map

# The driver that `clcc run --target` gives to its application.
if !WINDOWS
lib_LTLIBRARIES += libclcc-stand-in.la libclcc-home.la
endif
libclcc_stand_in_la_SOURCES = \
	lib/layer/dispatch.c \
	lib/os/library_access.c \
	lib/stand_in/code.c \
	lib/stand_in/code.h \
	lib/stand_in/driver.c \
	lib/stand_in/kernel.c \
	lib/stand_in/kernel.h \
	lib/stand_in/platform.c \
	lib/stand_in/platform.h \
	lib/stand_in/program.c \
	lib/stand_in/program.h \
	lib/stand_in/protocol.h
libclcc_stand_in_la_CFLAGS = $(LIBRARY_CFLAGS)
libclcc_stand_in_la_LIBADD = libcore.la
libclcc_stand_in_la_LDFLAGS = -shared -module -avoid-version -Wl,-z,defs -Wl,-z,nodelete \
	-export-symbols-regex '^clGetExtensionFunctionAddress$$'

# It is preloaded into any program, so it must not need a sanitizer's runtime.
libclcc_home_la_SOURCES = lib/os/scratch_home.c
libclcc_home_la_LDFLAGS = -shared -module -avoid-version
HOME_LIBRARY = libclcc-home.la
$(HOME_LIBRARY): override CFLAGS := $(filter-out -fsanitize%,$(CFLAGS))
$(HOME_LIBRARY): override LDFLAGS := $(filter-out -fsanitize%,$(LDFLAGS))

# In an ordinary archive, hidden names still clash with an application's own. So the static
# library is one object, linked ahead of time, in which only the public names are global.
lib_LIBRARIES = libclcc.a
libclcc_a_SOURCES =
libclcc_a_LIBADD = libclcc-whole.o
CLEANFILES += libclcc-whole.o

if WINDOWS
# In the default model, each variable has a pointer that the linker merges with any of the same name.
LIBRARY_CFLAGS += -mcmodel=small
KEEP_PUBLIC = --wildcard --keep-global-symbol='clcc_*'
else
KEEP_PUBLIC = --localize-hidden
endif

libclcc-whole.o: libapi.la
	$(AM_V_GEN)$(CC) -r -nostdlib $(WHOLE_OBJECT_FLAGS) -o $@.tmp -Wl,--whole-archive .libs/libapi.a && \
	$(OBJCOPY) $(KEEP_PUBLIC) $@.tmp $@ && rm -f $@.tmp

# The library as two files, for a project to take into its own tree.
AMALGAMATION = amalgamation/clcc.c amalgamation/clcc.h amalgamation/CMakeLists.txt
AMALGAMATED = $(CORE_FILES) $(libapi_la_SOURCES)
EXTRA_DIST += build-aux/amalgamation
CLEANFILES += $(AMALGAMATION)

amalgamation: $(AMALGAMATION)

amalgamation/clcc.c: build-aux/amalgamation/amalgamate.awk build-aux/amalgamation/prologue.h.in Makefile \
		$(AMALGAMATED) $(POSIX_FILES) $(WINDOWS_FILES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $< '$(srcdir)' $(PACKAGE_VERSION) $(AMALGAMATED) \
		--posix $(POSIX_FILES) --windows $(WINDOWS_FILES) >$@.tmp && mv $@.tmp $@

amalgamation/clcc.h: lib/clcc.h
amalgamation/CMakeLists.txt: build-aux/amalgamation/CMakeLists.txt
amalgamation/clcc.h amalgamation/CMakeLists.txt:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $^ >$@
