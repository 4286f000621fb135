# All of the tool but main, so that the unit tests can link it.
noinst_LTLIBRARIES += libcommands.la
libcommands_la_SOURCES = \
	src/batch.c src/batch.h \
	src/catalog.c src/catalog.h \
	src/catalog_find.c \
	src/commands/build.c \
	src/commands/commands.h \
	src/commands/config.c \
	src/commands/devices.c \
	src/commands/doctor.c \
	src/commands/extract.c \
	src/commands/fetch.c \
	src/commands/gc.c \
	src/commands/key.c \
	src/commands/keygen.c \
	src/commands/log.c \
	src/commands/ls.c \
	src/commands/pack.c \
	src/commands/push.c \
	src/commands/run.c \
	src/commands/show.c \
	src/commands/stats.c \
	src/commands/unpack.c \
	src/commands/verify.c \
	src/commands/warm.c \
	src/commands/why.c \
	src/commands/work.c \
	src/constants.c src/constants.h \
	src/devices.c src/devices.h \
	src/diagnostics/collect.c src/diagnostics/collect.h \
	src/diagnostics/diagnostic.h \
	src/diagnostics/export.h \
	src/diagnostics/export_json.c \
	src/diagnostics/export_sarif.c \
	src/diagnostics/lines.c src/diagnostics/lines.h \
	src/diagnostics/parse.c \
	src/diagnostics/render.c src/diagnostics/render.h \
	src/diagnostics/sources.c src/diagnostics/sources.h \
	src/doctor/cache.c \
	src/doctor/doctor.h \
	src/doctor/drivers.c \
	src/doctor/remote.c \
	src/doctor/trial.c \
	src/environment.c src/environment.h \
	src/explain/compare.c \
	src/explain/compare_includes.c \
	src/explain/inputs.c src/explain/inputs.h \
	src/explain/nearest.c \
	src/finish/cubin.c \
	src/finish/cuda.c src/finish/cuda.h \
	src/finish/describe.c \
	src/finish/draft.c src/finish/draft.h \
	src/finish/driver_cubin.c src/finish/driver_cubin.h \
	src/finish/gather.c \
	src/finish/graft.c src/finish/graft.h \
	src/finish/specialize.c \
	src/finish/wishes.c src/finish/wishes.h \
	src/json.c src/json.h \
	src/launch.c src/launch.h \
	src/layer_setup.c src/layer_setup.h \
	src/loader.c src/loader.h \
	src/pack/bundle.c src/pack/bundle.h \
	src/pack/c_array.c src/pack/c_array.h \
	src/pack/contents.c src/pack/contents.h \
	src/pack/depfile.c src/pack/depfile.h \
	src/pack/from_build.c src/pack/from_build.h \
	src/pack/listing.c src/pack/listing.h \
	src/pack/output.c src/pack/output.h \
	src/pack/packer.c src/pack/packer.h \
	src/pack/programs.c src/pack/programs.h \
	src/print.c src/print.h \
	src/progress.c src/progress.h \
	src/queue/job.c src/queue/job.h \
	src/queue/marks.c src/queue/marks.h \
	src/queue/queue.h \
	src/queue/rebuild.c \
	src/queue/run.c \
	src/remote/remote.h \
	src/request.c src/request.h \
	src/scratch.c src/scratch.h \
	src/share.c src/share.h \
	src/signature.c src/signature.h \
	src/tool.c src/tool.h \
	src/values.c src/values.h \
	src/worker/channel.c src/worker/channel.h \
	src/worker/child.c \
	src/worker/compile.c \
	src/worker/message.c src/worker/message.h \
	src/worker/pool.c src/worker/pool.h \
	src/worker/step.h \
	src/worker/task.c src/worker/task.h
# libcurl is loaded when it is needed: see src/remote/curl.h.
libcommands_la_LIBADD = libapi.la $(JANSSON_LIBS) $(SODIUM_LIBS)

if WITH_REMOTE
libcommands_la_SOURCES += \
	src/remote/client.c src/remote/client.h \
	src/remote/curl.c src/remote/curl.h \
	src/remote/exchange.c src/remote/exchange.h \
	src/remote/fetch.c \
	src/remote/keys.c src/remote/keys.h \
	src/remote/object.c src/remote/object.h \
	src/remote/push.c \
	src/remote/site.c src/remote/site.h \
	src/remote/transfer.c src/remote/transfer.h
else
libcommands_la_SOURCES += src/remote/absent.c
endif

bin_PROGRAMS = clcc
clcc_SOURCES = src/main.c
clcc_LDADD = libcommands.la
