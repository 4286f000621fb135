# All of the tool but main, so that the unit tests can link it.
noinst_LTLIBRARIES += libcommands.la
libcommands_la_SOURCES = \
	lib/os/tool/background.h \
	lib/os/tool/file_start.c \
	lib/os/tool/files.h \
	lib/os/tool/library.h \
	lib/os/tool/memory.h \
	lib/os/tool/signals.h \
	lib/os/tool/terminal.h \
	src/backend/amd/amd.c \
	src/backend/amd/chips.c \
	src/backend/amd/chips.h \
	src/backend/amd/code_object.c \
	src/backend/amd/code_object.h \
	src/backend/amd/comgr.c \
	src/backend/amd/comgr.h \
	src/backend/backend.c \
	src/backend/backend.h \
	src/backend/clang.c \
	src/backend/clang.h \
	src/backend/driver.c \
	src/backend/driver.h \
	src/backend/entry_edit.c \
	src/backend/entry_edit.h \
	src/backend/intel/chips.c \
	src/backend/intel/chips.h \
	src/backend/intel/cpu.c \
	src/backend/intel/gpu.c \
	src/backend/intel/gpu_inspector.c \
	src/backend/intel/zebin.c \
	src/backend/intel/zebin.h \
	src/backend/mesa.c \
	src/backend/message.c \
	src/backend/message.h \
	src/backend/nvidia/nvidia.c \
	src/backend/nvidia/ptx.c \
	src/backend/opencl/forms.c \
	src/backend/opencl/forms.h \
	src/backend/opencl/ir.c \
	src/backend/opencl/ir.h \
	src/backend/opencl/profile.c \
	src/backend/pocl/compile.c \
	src/backend/pocl/compile.h \
	src/backend/pocl/gather.c \
	src/backend/pocl/gather.h \
	src/backend/pocl/pocl.c \
	src/backend/pocl/pocl.h \
	src/backend/pocl/private_cache.c \
	src/backend/pocl/private_cache.h \
	src/backend/queries.c \
	src/backend/queries.h \
	src/backend/registry.c \
	src/backend/registry.h \
	src/backend/spirv/module.c \
	src/backend/spirv/module.h \
	src/backend/spirv/spirv.c \
	src/backend/step.c \
	src/backend/step.h \
	src/backend/subprocess.c \
	src/backend/subprocess.h \
	src/backend/wanted_variants.c \
	src/backend/wanted_variants.h \
	src/build/batch.c \
	src/build/batch.h \
	src/build/request.c \
	src/build/request.h \
	src/build/targets.c \
	src/build/targets.h \
	src/catalog/catalog.c \
	src/catalog/catalog.h \
	src/catalog/declaration.c \
	src/catalog/declaration.h \
	src/catalog/events.c \
	src/catalog/events.h \
	src/catalog/selection.c \
	src/catalog/selection.h \
	src/check/baseline.c \
	src/check/baseline.h \
	src/check/documents.c \
	src/check/documents.h \
	src/check/report.c \
	src/check/report.h \
	src/check/results.c \
	src/check/results.h \
	src/check/verdict.c \
	src/check/verdict.h \
	src/cli/arguments.c \
	src/cli/arguments.h \
	src/cli/environment.c \
	src/cli/environment.h \
	src/cli/escape.c \
	src/cli/escape.h \
	src/cli/json.c \
	src/cli/json.h \
	src/cli/output_files.c \
	src/cli/output_files.h \
	src/cli/print.c \
	src/cli/print.h \
	src/cli/scratch.c \
	src/cli/scratch.h \
	src/cli/tool.c \
	src/cli/tool.h \
	src/cli/tool_cache.c \
	src/cli/tool_cache.h \
	src/commands/build.c \
	src/commands/build_from.c \
	src/commands/build_from.h \
	src/commands/build_options.c \
	src/commands/build_options.h \
	src/commands/check.c \
	src/commands/child.c \
	src/commands/commands.h \
	src/commands/config.c \
	src/commands/devices.c \
	src/commands/doctor.c \
	src/commands/env.c \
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
	src/commands/targets.c \
	src/commands/unpack.c \
	src/commands/verify.c \
	src/commands/warm.c \
	src/commands/why.c \
	src/commands/work.c \
	src/diagnostics/collect.c \
	src/diagnostics/collect.h \
	src/diagnostics/export.c \
	src/diagnostics/export.h \
	src/diagnostics/parse.c \
	src/diagnostics/parse.h \
	src/diagnostics/render.c \
	src/diagnostics/render.h \
	src/diagnostics/sources.c \
	src/diagnostics/sources.h \
	src/doctor/doctor.c \
	src/doctor/doctor.h \
	src/doctor/exercises.c \
	src/doctor/exercises.h \
	src/doctor/thorough.c \
	src/doctor/thorough.h \
	src/explain/compare.c \
	src/explain/compare.h \
	src/explain/diff.c \
	src/explain/diff.h \
	src/explain/explain.c \
	src/explain/explain.h \
	src/explain/summary.c \
	src/explain/summary.h \
	src/inspect/by_clang.c \
	src/inspect/by_clang.h \
	src/inspect/compile_commands.c \
	src/inspect/compile_commands.h \
	src/inspect/emit.c \
	src/inspect/emit.h \
	src/inspect/occupancy.c \
	src/inspect/occupancy.h \
	src/inspect/resources.c \
	src/inspect/resources.h \
	src/machine/devices.c \
	src/machine/devices.h \
	src/machine/loader.c \
	src/machine/loader.h \
	src/pack/bundle.c \
	src/pack/bundle.h \
	src/pack/contents.c \
	src/pack/contents.h \
	src/pack/from_build.c \
	src/pack/from_build.h \
	src/pack/output.c \
	src/pack/output.h \
	src/pack/packer.c \
	src/pack/packer.h \
	src/pack/programs.c \
	src/pack/programs.h \
	src/pool/channel.c \
	src/pool/channel.h \
	src/pool/pool.c \
	src/pool/pool.h \
	src/project/grid.c \
	src/project/grid.h \
	src/project/patterns.c \
	src/project/patterns.h \
	src/project/project.c \
	src/project/project.h \
	src/recording/placement.c \
	src/recording/placement.h \
	src/recording/recording.c \
	src/recording/recording.h \
	src/recording/replay.c \
	src/recording/replay.h \
	src/remote/push_queue.c \
	src/remote/push_queue.h \
	src/remote/remote.h \
	src/runner/report.c \
	src/runner/report.h \
	src/runner/runner.c \
	src/runner/runner.h \
	src/share/share.c \
	src/share/share.h \
	src/stand_in/description.c \
	src/stand_in/description.h \
	src/stand_in/host.c \
	src/stand_in/host.h \
	src/stand_in/reach.c \
	src/stand_in/reach.h \
	src/stand_in/real_build.c \
	src/stand_in/real_build.h \
	src/stand_in/tally.c \
	src/stand_in/tally.h \
	src/worker/job.c \
	src/worker/job.h \
	src/worker/ledger.c \
	src/worker/ledger.h \
	src/worker/look_ahead.c \
	src/worker/look_ahead.h \
	src/worker/rebuild.c \
	src/worker/worker.c \
	src/worker/worker.h
# libcurl is loaded when it is needed: see src/remote/curl.h.
libcommands_la_LIBADD = libapi.la $(JANSSON_LIBS) $(YAML_LIBS) $(SODIUM_LIBS)

CARDS = src/backend/amd/cards.json src/backend/intel/cards.json src/backend/nvidia/cards.json \
	src/backend/opencl/cards.json
EXTRA_DIST += $(CARDS)
CLEANFILES += cards.c
nodist_libcommands_la_SOURCES = cards.c

cards.c: $(CARDS)
	$(AM_V_GEN)for file in $(CARDS); do \
		echo "const char cards_$$(basename "$${file%/*}")[] = {" && \
		od -An -v -td1 "$(srcdir)/$$file" | sed 's/[0-9][0-9]*/&,/g' && echo '0};' || exit; \
	done >$@.tmp && mv $@.tmp $@

if WINDOWS
libcommands_la_SOURCES += \
	lib/os/tool/windows/absent.c \
	lib/os/tool/windows/files.c \
	lib/os/tool/windows/library.c \
	lib/os/tool/windows/start.c \
	lib/os/tool/windows/terminal.c
else
libcommands_la_SOURCES += \
	lib/os/tool/background.c \
	lib/os/tool/files.c \
	lib/os/tool/library.c \
	lib/os/tool/memory.c \
	lib/os/tool/signals.c \
	lib/os/tool/terminal.c
endif

if WITH_REMOTE
libcommands_la_SOURCES += \
	src/remote/client.c \
	src/remote/client.h \
	src/remote/exchange.c \
	src/remote/keys.c \
	src/remote/keys.h \
	src/remote/object.c \
	src/remote/object.h \
	src/remote/site.c \
	src/remote/site.h \
	src/remote/transfer.c \
	src/remote/transfer.h
else
libcommands_la_SOURCES += src/remote/absent.c
endif

bin_PROGRAMS = clcc
clcc_SOURCES = src/main.c
clcc_LDADD = libcommands.la
