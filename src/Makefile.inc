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
	src/commands/gc.c \
	src/commands/key.c \
	src/commands/log.c \
	src/commands/ls.c \
	src/commands/run.c \
	src/commands/show.c \
	src/commands/stats.c \
	src/commands/verify.c \
	src/commands/why.c \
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
	src/doctor/trial.c \
	src/environment.c src/environment.h \
	src/explain/compare.c \
	src/explain/compare_includes.c \
	src/explain/inputs.c src/explain/inputs.h \
	src/explain/nearest.c \
	src/json.c src/json.h \
	src/layer_setup.c src/layer_setup.h \
	src/loader.c src/loader.h \
	src/print.c src/print.h \
	src/progress.c src/progress.h \
	src/request.c src/request.h \
	src/scratch.c src/scratch.h \
	src/signature.c src/signature.h \
	src/tool.c src/tool.h \
	src/worker/channel.c src/worker/channel.h \
	src/worker/child.c \
	src/worker/message.c src/worker/message.h \
	src/worker/pool.c src/worker/pool.h
libcommands_la_LIBADD = libapi.la $(JANSSON_LIBS)

bin_PROGRAMS = clcc
clcc_SOURCES = src/main.c
clcc_LDADD = libcommands.la
