# All of the tool but main, so that the unit tests can link it.
noinst_LTLIBRARIES += libcommands.la
libcommands_la_SOURCES = \
	lib/os/tool/background.h \
	lib/os/tool/copy.h \
	lib/os/tool/files.h lib/os/tool/file_start.c \
	lib/os/tool/library.h \
	lib/os/tool/memory.h \
	lib/os/tool/signals.h \
	lib/os/tool/start.h \
	lib/os/tool/terminal.h \
	lib/os/tool/threads.h \
	src/backend/amd/code_object.c src/backend/amd/code_object.h \
	src/backend/amd/comgr.c src/backend/amd/comgr.h \
	src/backend/amd/compile.c src/backend/amd/compile.h \
	src/backend/amd/family.c \
	src/backend/amd/inspector.c \
	src/backend/assumptions.c src/backend/assumptions.h \
	src/backend/backend.h \
	src/backend/driver/driver.c src/backend/driver/driver.h \
	src/backend/driver/entry_edit.c src/backend/driver/entry_edit.h \
	src/backend/driver/launch.c src/backend/driver/launch.h \
	src/backend/driver/recorded_paths.c src/backend/driver/recorded_paths.h \
	src/backend/family.c src/backend/family.h \
	src/backend/inspector.h \
	src/backend/intel/cpu.c \
	src/backend/intel/cpu_inspector.c \
	src/backend/intel/gpu.c \
	src/backend/intel/gpu_inspector.c \
	src/backend/intel/ocloc.c src/backend/intel/ocloc.h \
	src/backend/intel/patch_tokens.c src/backend/intel/patch_tokens.h \
	src/backend/intel/zebin.c src/backend/intel/zebin.h \
	src/backend/kernel_arguments.c src/backend/kernel_arguments.h \
	src/backend/mesa/empty_launch.c src/backend/mesa/empty_launch.h \
	src/backend/mesa/finish.c src/backend/mesa/finish.h \
	src/backend/mesa/inspector.c \
	src/backend/mesa/mesa.c \
	src/backend/mesa/scratch_cache.c src/backend/mesa/scratch_cache.h \
	src/backend/message.c src/backend/message.h \
	src/backend/nvidia/cuda.c src/backend/nvidia/cuda.h \
	src/backend/nvidia/driver_cubin.c src/backend/nvidia/driver_cubin.h \
	src/backend/nvidia/family.c \
	src/backend/nvidia/gpu_memory.c src/backend/nvidia/gpu_memory.h \
	src/backend/nvidia/inspector.c \
	src/backend/nvidia/nvidia.c \
	src/backend/objdump.c src/backend/objdump.h \
	src/backend/pipeline.c src/backend/pipeline.h \
	src/backend/pocl/add_variants.c src/backend/pocl/add_variants.h \
	src/backend/pocl/compile.c src/backend/pocl/compile.h \
	src/backend/pocl/compile_variants.c src/backend/pocl/compile_variants.h \
	src/backend/pocl/family.c \
	src/backend/pocl/gather.c \
	src/backend/pocl/inspector.c \
	src/backend/pocl/merge.c src/backend/pocl/merge.h \
	src/backend/pocl/placeholder.c src/backend/pocl/placeholder.h \
	src/backend/pocl/pocl.c \
	src/backend/pocl/private_cache.c src/backend/pocl/private_cache.h \
	src/backend/pocl/small_grid.c src/backend/pocl/small_grid.h \
	src/backend/pocl/specialize.c \
	src/backend/pocl/steps.h \
	src/backend/registry.c src/backend/registry.h \
	src/backend/spirv/clang.c src/backend/spirv/clang.h \
	src/backend/spirv/family.c \
	src/backend/step.c src/backend/step.h \
	src/backend/subprocess.c src/backend/subprocess.h \
	src/backend/wanted_variants.c src/backend/wanted_variants.h \
	src/build/batch.c src/build/batch.h \
	src/build/constants.c src/build/constants.h \
	src/build/matrix.c src/build/matrix.h \
	src/build/request.c src/build/request.h \
	src/build/targets.c src/build/targets.h \
	src/catalog/catalog.c src/catalog/catalog.h \
	src/catalog/declaration.c src/catalog/declaration.h \
	src/catalog/events.c src/catalog/events.h \
	src/catalog/find.c \
	src/catalog/selection.c src/catalog/selection.h \
	src/cli/argument_files.c src/cli/argument_files.h \
	src/cli/arguments.c src/cli/arguments.h \
	src/cli/environment.c src/cli/environment.h \
	src/cli/escape.c src/cli/escape.h \
	src/cli/json.c src/cli/json.h \
	src/cli/output_files.c src/cli/output_files.h \
	src/cli/print.c src/cli/print.h \
	src/cli/progress.c src/cli/progress.h \
	src/cli/scratch.c src/cli/scratch.h \
	src/cli/tool.c src/cli/tool.h \
	src/cli/tool_cache.c src/cli/tool_cache.h \
	src/cli/values.c src/cli/values.h \
	src/commands/build.c \
	src/commands/build_from.c src/commands/build_from.h \
	src/commands/build_options.c src/commands/build_options.h \
	src/commands/build_report.c src/commands/build_report.h \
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
	src/commands/show_inside.c src/commands/show_inside.h \
	src/commands/stats.c \
	src/commands/targets.c \
	src/commands/unpack.c \
	src/commands/verify.c \
	src/commands/warm.c \
	src/commands/why.c \
	src/commands/work.c \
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
	src/doctor/report.c src/doctor/report.h \
	src/doctor/switch.c \
	src/doctor/thorough/application.c src/doctor/thorough/application.h \
	src/doctor/thorough/exercises.c src/doctor/thorough/exercises.h \
	src/doctor/thorough/findings.c src/doctor/thorough/findings.h \
	src/doctor/thorough/thorough.c src/doctor/thorough/thorough.h \
	src/doctor/trial.c \
	src/explain/compare.c \
	src/explain/compare_includes.c \
	src/explain/diff.c src/explain/diff.h \
	src/explain/explain.c src/explain/explain.h \
	src/explain/explanation.c src/explain/explanation.h \
	src/explain/inputs.c src/explain/inputs.h \
	src/explain/nearest.c \
	src/explain/summary.c src/explain/summary.h \
	src/inspect/by_clang.c src/inspect/by_clang.h \
	src/inspect/compile_commands.c src/inspect/compile_commands.h \
	src/inspect/emit.c src/inspect/emit.h \
	src/inspect/plain_files.c src/inspect/plain_files.h \
	src/inspect/preprocess.c src/inspect/preprocess.h \
	src/inspect/resources.c src/inspect/resources.h \
	src/machine/devices.c src/machine/devices.h \
	src/machine/layer_setup.c src/machine/layer_setup.h \
	src/machine/loader.c src/machine/loader.h \
	src/pack/bundle.c src/pack/bundle.h \
	src/pack/c_array.c src/pack/c_array.h \
	src/pack/contents.c src/pack/contents.h \
	src/pack/depfile.c src/pack/depfile.h \
	src/pack/from_build.c src/pack/from_build.h \
	src/pack/listing.c src/pack/listing.h \
	src/pack/offer_table.c src/pack/offer_table.h \
	src/pack/output.c src/pack/output.h \
	src/pack/packer.c src/pack/packer.h \
	src/pack/portable_entry.c src/pack/portable_entry.h \
	src/pack/programs.c src/pack/programs.h \
	src/pool/channel.c src/pool/channel.h \
	src/pool/pool.c src/pool/pool.h \
	src/pool/room.c src/pool/room.h \
	src/pool/state.h \
	src/recording/placement.c src/recording/placement.h \
	src/recording/recording.c src/recording/recording.h \
	src/recording/replay.c src/recording/replay.h \
	src/remote/push_queue.c src/remote/push_queue.h \
	src/remote/remote.h \
	src/share/readable.c src/share/readable.h \
	src/share/share.c src/share/share.h \
	src/worker/backlog.c src/worker/backlog.h \
	src/worker/guesses.c src/worker/guesses.h \
	src/worker/job.c src/worker/job.h \
	src/worker/ledger.c src/worker/ledger.h \
	src/worker/look_ahead.c src/worker/look_ahead.h \
	src/worker/rebuild.c \
	src/worker/worker.c src/worker/worker.h
# libcurl is loaded when it is needed: see src/remote/curl.h.
libcommands_la_LIBADD = libapi.la $(JANSSON_LIBS) $(YAML_LIBS) $(SODIUM_LIBS)

if WINDOWS
libcommands_la_SOURCES += \
	lib/os/tool/windows/absent.c \
	lib/os/tool/windows/files.c \
	lib/os/tool/windows/start.c \
	lib/os/tool/windows/terminal.c
else
libcommands_la_SOURCES += \
	lib/os/tool/background.c \
	lib/os/tool/copy.c \
	lib/os/tool/files.c \
	lib/os/tool/library.c \
	lib/os/tool/memory.c \
	lib/os/tool/signals.c \
	lib/os/tool/terminal.c \
	lib/os/tool/threads.c
endif

if WITH_REMOTE
libcommands_la_SOURCES += \
	src/remote/client.c src/remote/client.h \
	src/remote/curl.c src/remote/curl.h \
	src/remote/exchange.c src/remote/exchange.h \
	src/remote/fetch.c \
	src/remote/keys.c src/remote/keys.h \
	src/remote/object.c src/remote/object.h \
	src/remote/push.c \
	src/remote/s3_signature.c src/remote/s3_signature.h \
	src/remote/site.c src/remote/site.h \
	src/remote/transfer.c src/remote/transfer.h
else
libcommands_la_SOURCES += src/remote/absent.c
endif

bin_PROGRAMS = clcc
clcc_SOURCES = src/main.c
clcc_LDADD = libcommands.la
