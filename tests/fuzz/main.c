#include "fuzz.h"

#include "catalog/catalog.h"
#include "cli/tool_cache.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
uint64_t __real_checksum_of(struct span bytes);
uint64_t __wrap_checksum_of(struct span bytes);

bool fuzz_real_checksums;

uint64_t __wrap_checksum_of(struct span bytes)
{
    return fuzz_real_checksums ? __real_checksum_of(bytes) : 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct {
    const char *name;
    void (*run)(struct span input);
    bool has_checksums;
} targets[] = {
    {"entry", fuzz_entry, true},      {"pack", fuzz_pack, true},
    {"job", fuzz_job, true},          {"remote", fuzz_remote, true},
    {"binary", fuzz_binary, false},   {"options", fuzz_options, false},
    {"scanner", fuzz_scanner, false}, {"module", fuzz_module, false},
    {"log", fuzz_log, false},         {"settings", fuzz_settings, false},
};

static void (*target)(struct span input);

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc, (void)argv;
    if (getenv("FUZZ_SEEDS"))
        fuzz_write_seeds(getenv("FUZZ_SEEDS"));
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (span_is(span_of(getenv("FUZZ_TARGET")), targets[i].name)) {
            target = targets[i].run;
            fuzz_real_checksums = !targets[i].has_checksums;
        }
    }
    if (!target)
        die(EXIT_USAGE, "FUZZ_TARGET names no target");
    /* What the tool remembers must be in the arena that stays. */
    tool.cache_dir = "cache";
    tool_cache();
    path_from_here("/", "file");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Exactly this long, so that a read past the NUL is seen. */
    char *text = calloc(1, size + 1);
    REQUIRE(text);
    if (size)
        memcpy(text, data, size);
    const struct arena lasting = tool.arena;
    tool.arena = (struct arena){0};
    target((struct span){text, size});
    arena_free(&tool.arena);
    tool.arena = lasting;
    free(text);
    return 0;
}
