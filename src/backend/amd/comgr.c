#include "backend/amd/comgr.h"

#include <inttypes.h>

#include "cli/tool.h"
#include "os/tool/library.h"

/* From amd_comgr.h. Each handle is a structure of one 64-bit number, and 0 is success. */
static struct {
    void (*get_version)(size_t *major, size_t *minor);
    int (*get_isa_metadata)(const char *isa, uint64_t *node);
    int (*create_data)(int kind, uint64_t *data);
    int (*set_data)(uint64_t data, size_t size, const char *bytes);
    int (*set_data_name)(uint64_t data, const char *name);
    int (*get_data)(uint64_t data, size_t *size, char *bytes);
    int (*release_data)(uint64_t data);
    int (*create_data_set)(uint64_t *set);
    int (*destroy_data_set)(uint64_t set);
    int (*data_set_add)(uint64_t set, uint64_t data);
    int (*action_data_count)(uint64_t set, int kind, size_t *count);
    int (*action_data_get_data)(uint64_t set, int kind, size_t index, uint64_t *data);
    int (*create_action_info)(uint64_t *info);
    int (*destroy_action_info)(uint64_t info);
    int (*action_info_set_isa_name)(uint64_t info, const char *isa);
    int (*action_info_set_language)(uint64_t info, int language);
    int (*action_info_set_option_list)(uint64_t info, const char **options, size_t count);
    int (*action_info_set_logging)(uint64_t info, bool logging);
    int (*do_action)(int kind, uint64_t info, uint64_t input, uint64_t output);
    int (*get_data_metadata)(uint64_t data, uint64_t *node);
    int (*destroy_metadata)(uint64_t node);
    int (*metadata_lookup)(uint64_t map, const char *name, uint64_t *node);
    int (*index_list_metadata)(uint64_t list, size_t index, uint64_t *node);
    int (*get_metadata_string)(uint64_t node, size_t *size, char *text);
    int (*create_disassembly_info)(
        const char *isa, uint64_t (*read)(uint64_t from, char *into, uint64_t size, void *data),
        void (*print)(const char *instruction, void *data),
        void (*print_address)(uint64_t address, void *data), uint64_t *info);
    int (*destroy_disassembly_info)(uint64_t info);
    int (*disassemble_instruction)(uint64_t info, uint64_t address, void *data, uint64_t *size);
} comgr;

static unsigned version;
static VEC(comgr_node) nodes;

unsigned comgr_load(struct error *why)
{
    if (version)
        return version;
    void *library = NULL;
    struct span names = span_of(COMGR_NAMES);
    struct error error;
    for (struct span name; !library && span_split(&names, ' ', &name);)
        library = library_open(arena_copy(&tool.arena, name), BIND_WHEN_USED, &error);
#define FIND(name)                                                                                 \
    (comgr.name = (__typeof__(comgr.name))library_symbol(library, "amd_comgr_" #name, &error))
    if (!library || !FIND(get_version) || !FIND(get_isa_metadata) || !FIND(create_data) ||
        !FIND(set_data) || !FIND(set_data_name) || !FIND(get_data) || !FIND(release_data) ||
        !FIND(create_data_set) || !FIND(destroy_data_set) || !FIND(data_set_add) ||
        !FIND(action_data_count) || !FIND(action_data_get_data) || !FIND(create_action_info) ||
        !FIND(destroy_action_info) || !FIND(action_info_set_isa_name) ||
        !FIND(action_info_set_language) || !FIND(action_info_set_option_list) ||
        !FIND(action_info_set_logging) || !FIND(do_action) || !FIND(get_data_metadata) ||
        !FIND(destroy_metadata) || !FIND(metadata_lookup) || !FIND(index_list_metadata) ||
        !FIND(get_metadata_string) || !FIND(create_disassembly_info) ||
        !FIND(destroy_disassembly_info) || !FIND(disassemble_instruction))
        return fail(why, FAULT_ABSENT, "%s", error.text);
    size_t major = 0;
    size_t minor = 0;
    comgr.get_version(&major, &minor);
    version = (unsigned)(100 * major + minor);
    return version;
}

static const char *isa_of(const char *chip)
{
    return tool_printf("amdgcn-amd-amdhsa--%s", chip);
}

bool comgr_knows(const char *chip)
{
    uint64_t node = 0;
    return comgr.get_isa_metadata(isa_of(chip), &node) == 0 && comgr.destroy_metadata(node) == 0;
}

void comgr_add(struct comgr_chain *chain, enum comgr_kind kind, const char *name, struct span bytes)
{
    uint64_t data = 0;
    /* It takes no empty file. */
    bytes = bytes.size ? bytes : span_of("\n");
    chain->failed = chain->failed || (!chain->files && comgr.create_data_set(&chain->files)) ||
                    comgr.create_data(kind, &data) ||
                    comgr.set_data(data, bytes.size, bytes.data) ||
                    comgr.set_data_name(data, name) || comgr.data_set_add(chain->files, data);
    if (data)
        comgr.release_data(data);
}

static bool take_file(uint64_t set, enum comgr_kind kind, struct buf *out)
{
    uint64_t data = 0;
    size_t count = 0;
    size_t size = 0;
    if (comgr.action_data_count(set, kind, &count) || count == 0 ||
        comgr.action_data_get_data(set, kind, 0, &data))
        return false;
    char *room = comgr.get_data(data, &size, NULL) == 0 ? buf_reserve(out, size) : NULL;
    const bool done = room && comgr.get_data(data, &size, room) == 0;
    if (done)
        buf_resize(out, out->size + size);
    comgr.release_data(data);
    return done;
}

void comgr_run(struct comgr_chain *chain, enum comgr_action action, comgr_options options)
{
    /* Version 3 has dropped some actions, and numbered the rest anew. */
    static const int numbers[][2] = {
        [COMGR_ADD_HEADERS] = {1, 1},
        [COMGR_COMPILE] = {2, 2},
        [COMGR_COMPILE_WITH_LIBRARIES] = {15, 12},
        [COMGR_ADD_LIBRARIES] = {3, -1},
        [COMGR_LINK_BITCODE] = {4, 3},
        [COMGR_GENERATE_CODE] = {6, 4},
        [COMGR_GENERATE_ASSEMBLY] = {7, 5},
        [COMGR_LINK_EXECUTABLE] = {9, 7},
    };
    uint64_t info = 0;
    uint64_t output = 0;
    const bool has_language = action < COMGR_GENERATE_CODE;
    chain->failed = chain->failed || comgr.create_action_info(&info) ||
                    comgr.create_data_set(&output) ||
                    comgr.action_info_set_isa_name(info, isa_of(chain->chip)) ||
                    (has_language && comgr.action_info_set_language(info, chain->language)) ||
                    comgr.action_info_set_option_list(info, options.at, options.count) ||
                    comgr.action_info_set_logging(info, true) ||
                    comgr.do_action(numbers[action][version >= 300], info, chain->files, output);
    if (info)
        comgr.destroy_action_info(info);
    if (!output)
        return;
    take_file(output, COMGR_LOG, chain->log);
    comgr.destroy_data_set(chain->files);
    chain->files = output;
}

bool comgr_peek(const struct comgr_chain *chain, enum comgr_kind kind, struct buf *out)
{
    return !chain->failed && take_file(chain->files, kind, out);
}

bool comgr_finish(struct comgr_chain *chain, enum comgr_kind kind, struct buf *out)
{
    const bool done = comgr_peek(chain, kind, out);
    if (chain->files)
        comgr.destroy_data_set(chain->files);
    chain->files = 0;
    return done;
}

struct disassembly {
    struct span code;
    struct buf *text;
};

static uint64_t read_code(uint64_t from, char *into, uint64_t size, void *data)
{
    const struct span code = ((struct disassembly *)data)->code;
    const struct span part =
        span_first(span_after(code, from < code.size ? from : code.size), size);
    span_put(into, part);
    return part.size;
}

static void print_instruction(const char *instruction, void *data)
{
    buf_add_text(((struct disassembly *)data)->text, instruction);
}

static void print_address(uint64_t address, void *data)
{
    buf_printf(((struct disassembly *)data)->text, " ; to %" PRIx64, address);
}

bool comgr_disassemble(const char *chip, struct span code, struct buf *text)
{
    struct disassembly disassembly = {code, text};
    uint64_t info = 0;
    if (comgr.create_disassembly_info(isa_of(chip), read_code, print_instruction, print_address,
                                      &info))
        return false;
    for (uint64_t at = 0, size = 0; at < code.size; at += size) {
        buf_printf(text, "%6" PRIx64 ":", at);
        if (comgr.disassemble_instruction(info, at, &disassembly, &size) || size == 0) {
            buf_add_text(text, "\t(unknown)");
            size = 4;
        }
        buf_add_char(text, '\n');
    }
    comgr.destroy_disassembly_info(info);
    return true;
}

static comgr_node kept(int status, const comgr_node *node)
{
    if (status == 0)
        TOOL_PUSH(&nodes, *node);
    return status == 0 ? *node : 0;
}

comgr_node comgr_notes(struct span executable)
{
    uint64_t data = 0;
    comgr_node node = 0;
    const int status = comgr.create_data(COMGR_EXECUTABLE, &data) ||
                       comgr.set_data(data, executable.size, executable.data) ||
                       comgr.get_data_metadata(data, &node);
    if (data)
        comgr.release_data(data);
    return kept(status, &node);
}

comgr_node comgr_member(comgr_node map, const char *name)
{
    comgr_node node = 0;
    return kept(!map || comgr.metadata_lookup(map, name, &node), &node);
}

comgr_node comgr_item(comgr_node list, size_t index)
{
    comgr_node node = 0;
    return kept(!list || comgr.index_list_metadata(list, index, &node), &node);
}

const char *comgr_text(comgr_node node)
{
    size_t size = 0;
    if (!node || comgr.get_metadata_string(node, &size, NULL))
        return "";
    char *text = tool_alloc(size + 1);
    comgr.get_metadata_string(node, &size, text);
    return text;
}

void comgr_forget_nodes(void)
{
    while (nodes.count)
        comgr.destroy_metadata(nodes.at[--nodes.count]);
}
