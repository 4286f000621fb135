# libcore is the flow that all doors share. libapi adds the public functions, and calls OpenCL
# through the ICD loader.
noinst_LTLIBRARIES += libcore.la libapi.la
LIBRARY_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden

libcore_la_SOURCES = \
	lib/base/amount.c lib/base/amount.h \
	lib/base/arena.c lib/base/arena.h \
	lib/base/buf.c lib/base/buf.h \
	lib/base/cause.c lib/base/cause.h \
	lib/base/clock.h \
	lib/base/cursor.h \
	lib/base/encoding.c lib/base/encoding.h \
	lib/base/error.c lib/base/error.h \
	lib/base/file.c lib/base/file.h \
	lib/base/file_digest.c lib/base/file_digest.h \
	lib/base/hash.c lib/base/hash.h \
	lib/base/limits.h \
	lib/base/lock.c lib/base/lock.h \
	lib/base/map.c lib/base/map.h \
	lib/base/path.c lib/base/path.h \
	lib/base/record.c lib/base/record.h \
	lib/base/settings.c lib/base/settings.h \
	lib/base/span.c lib/base/span.h \
	lib/base/words.c lib/base/words.h \
	lib/build/account.c \
	lib/build/build.h \
	lib/build/cache.c lib/build/cache.h \
	lib/build/compile.c \
	lib/build/courier.c lib/build/courier.h \
	lib/build/describe.c lib/build/describe.h \
	lib/build/driver_options.c lib/build/driver_options.h \
	lib/build/fetch.c lib/build/fetch.h \
	lib/build/header_folder.c lib/build/header_folder.h \
	lib/build/keep.c \
	lib/build/link.c lib/build/link.h \
	lib/build/look_up.c \
	lib/build/packed.c lib/build/packed.h \
	lib/build/plan.c \
	lib/build/queue.c lib/build/queue.h \
	lib/build/recipe.c lib/build/recipe.h \
	lib/build/remote.c lib/build/remote.h \
	lib/build/run.c \
	lib/build/source.c lib/build/source.h \
	lib/build/spawn.c lib/build/spawn.h \
	lib/build/worker.c lib/build/worker.h \
	lib/driver/bitcode.c lib/driver/bitcode.h \
	lib/driver/cpu.c lib/driver/cpu.h \
	lib/driver/identity.c lib/driver/identity.h \
	lib/driver/kernels.c lib/driver/kernels.h \
	lib/driver/loaded.c lib/driver/loaded.h \
	lib/driver/module.c lib/driver/module.h \
	lib/driver/opencl.c lib/driver/opencl.h \
	lib/driver/pocl_archive.c lib/driver/pocl_archive.h \
	lib/driver/pocl_cache.c lib/driver/pocl_cache.h \
	lib/driver/program.c lib/driver/program.h \
	lib/driver/query.c lib/driver/query.h \
	lib/driver/target.c lib/driver/target.h \
	lib/driver/variants.c lib/driver/variants.h \
	lib/driver/vendor.c lib/driver/vendor.h \
	lib/driver/vendor_amd.c \
	lib/driver/vendor_intel.c \
	lib/driver/vendor_mesa.c \
	lib/driver/vendor_nvidia.c \
	lib/driver/vendor_oclgrind.c \
	lib/driver/vendor_pocl.c \
	lib/key/headers.c lib/key/headers.h \
	lib/key/key.c lib/key/key.h \
	lib/key/lexer.c lib/key/lexer.h \
	lib/key/macros.c lib/key/macros.h \
	lib/key/options.c lib/key/options.h \
	lib/key/scan.c lib/key/scan.h \
	lib/key/scan_digest.c \
	lib/key/spirv.c lib/key/spirv.h \
	lib/key/splice.c lib/key/splice.h \
	lib/key/tokens.c lib/key/tokens.h \
	lib/store/claim.c lib/store/claim.h \
	lib/store/entry.c lib/store/entry.h \
	lib/store/jobs.c lib/store/jobs.h \
	lib/store/journal.c lib/store/journal.h \
	lib/store/meta.c lib/store/meta.h \
	lib/store/pack.c lib/store/pack.h \
	lib/store/remote_state.c lib/store/remote_state.h \
	lib/store/shelf.c lib/store/shelf.h \
	lib/store/store.c lib/store/store.h \
	lib/store/trim.c lib/store/trim.h
libcore_la_CFLAGS = $(LIBRARY_CFLAGS)
libcore_la_LIBADD = $(ZLIB_LIBS) $(XXHASH_LIBS)

libapi_la_SOURCES = \
	lib/api/api.h \
	lib/api/build.c \
	lib/api/cache.c \
	lib/api/packs.c \
	lib/api/report.c \
	lib/driver/loader.c
libapi_la_CFLAGS = $(LIBRARY_CFLAGS)
libapi_la_LIBADD = libcore.la $(OPENCL_LIBS)

include_HEADERS = lib/clcc.h
EXTRA_DIST += lib/libclcc.map

lib_LTLIBRARIES = libclcc.la
libclcc_la_SOURCES =
libclcc_la_LIBADD = libapi.la
libclcc_la_LDFLAGS = -shared -no-undefined -version-info 1:0:1 \
	-Wl,--version-script=$(srcdir)/lib/libclcc.map
EXTRA_libclcc_la_DEPENDENCIES = lib/libclcc.map

# It stays loaded: an application may release programs after the loader has let go of its layers.
lib_LTLIBRARIES += libclcc-layer.la
libclcc_layer_la_SOURCES = \
	lib/layer/building.c \
	lib/layer/entry.c \
	lib/layer/extensions.c \
	lib/layer/flow.c lib/layer/flow.h \
	lib/layer/kernels.c \
	lib/layer/launches.c \
	lib/layer/layer.h \
	lib/layer/linking.c \
	lib/layer/programs.c \
	lib/layer/queries.c \
	lib/layer/tracking.c lib/layer/tracking.h
libclcc_layer_la_CFLAGS = $(LIBRARY_CFLAGS) -pthread
libclcc_layer_la_LIBADD = libcore.la
libclcc_layer_la_LDFLAGS = -shared -module -avoid-version -Wl,-z,defs -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/lib/layer/layer.map
EXTRA_libclcc_layer_la_DEPENDENCIES = lib/layer/layer.map
EXTRA_DIST += lib/layer/layer.map

# In an ordinary archive, hidden names still clash with an application's own. So the static
# library is one object, linked ahead of time, in which only the public names are global.
lib_LIBRARIES = libclcc.a
libclcc_a_SOURCES =
libclcc_a_LIBADD = libclcc-whole.o
CLEANFILES += libclcc-whole.o

libclcc-whole.o: libapi.la
	$(AM_V_GEN)$(CC) -r -nostdlib $(WHOLE_OBJECT_FLAGS) -o $@.tmp -Wl,--whole-archive .libs/libapi.a && \
	$(OBJCOPY) --localize-hidden $@.tmp $@ && rm -f $@.tmp
