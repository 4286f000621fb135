#include "stand_in/description.h"

#include <stdlib.h>

#include "backend/queries.h"
#include "base/record.h"
#include "base/words.h"
#include "build/targets.h"
#include "cli/output_files.h"
#include "cli/tool.h"
#include "stand_in/protocol.h"
#include "vendor/registry.h"

enum {
    FORMAT = 1,
    MAX_FILE_SIZE = 4 << 20
};

/* ---- One answer ---- */

static bool is_list(enum answer_type type)
{
    return type == ANSWER_UINTS || type == ANSWER_SIZES || type == ANSWER_VERSIONS;
}

/* Of the answer or, for a list, of one item. */
static size_t width_of(enum answer_type type)
{
    if (type == ANSWER_VERSIONS)
        return sizeof(cl_name_version);
    if (type == ANSWER_SIZE || type == ANSWER_SIZES)
        return sizeof(size_t);
    return type == ANSWER_ULONG ? sizeof(cl_ulong) : sizeof(cl_uint);
}

static bool add_number(struct buf *bytes, const json_t *value, size_t width)
{
    const json_int_t number = json_integer_value(value);
    buf_add_number(bytes, (uint64_t)number, width);
    return json_is_integer(value) && number >= 0 && (width > 4 || number <= UINT32_MAX);
}

/* The text is a name, a space, and a version of three numbers. */
static bool add_version(struct buf *bytes, const json_t *value)
{
    static const unsigned bits[] = {CL_VERSION_MAJOR_BITS, CL_VERSION_MINOR_BITS,
                                    CL_VERSION_PATCH_BITS};
    const struct span text = span_of(json_string_value(value));
    const char *space = span_find_last(text, ' ');
    cl_name_version item = {0};
    if (!space || space - text.data >= (ptrdiff_t)sizeof item.name)
        return false;
    span_put(item.name, span_between(text.data, space));
    struct span rest = span_of(space + 1);
    for (size_t i = 0; i < COUNT_OF(bits); i++) {
        struct span digits;
        uint64_t part = 0;
        if (!span_split(&rest, '.', &digits) || !parse_number(digits, &part) || part >> bits[i])
            return false;
        item.version = item.version << bits[i] | (cl_version)part;
    }
    buf_add(bytes, (struct span){(const char *)&item, sizeof item});
    return rest.size == 0;
}

static bool add_list(struct buf *bytes, const json_t *list, enum answer_type type)
{
    bool is_sound = json_is_array(list);
    for (size_t i = 0; is_sound && i < json_array_size(list); i++)
        is_sound = type == ANSWER_VERSIONS
                       ? add_version(bytes, json_array_get(list, i))
                       : add_number(bytes, json_array_get(list, i), width_of(type));
    return is_sound;
}

static bool add_hex(struct buf *bytes, const json_t *value)
{
    const char *digits = json_string_value(json_object_get(value, "bytes"));
    if (!digits || strlen(digits) % 2 || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return false;
    for (; *digits; digits += 2)
        buf_add_number(bytes, strtoul((const char[]){digits[0], digits[1], 0}, NULL, 16), 1);
    return true;
}

/* Appends what the driver would have given. False if the value is of the wrong kind. */
static bool answer_from_json(struct buf *bytes, const struct query *query, const json_t *value)
{
    if (query->type == ANSWER_BYTES || (json_is_object(value) && !query_is_required(query)))
        return add_hex(bytes, value);
    switch (query->type) {
    case ANSWER_TEXT:
        buf_add_text(bytes, json_is_string(value) ? json_string_value(value) : "");
        buf_add_char(bytes, '\0');
        return json_is_string(value);
    case ANSWER_BOOL:
        buf_add_number(bytes, json_is_true(value), sizeof(cl_bool));
        return json_is_boolean(value);
    case ANSWER_PRIVATE:
        buf_add(bytes, (struct span){tool_alloc(query->private_size), query->private_size});
        return json_is_integer(value) && json_integer_value(value) == 0;
    default:
        return is_list(query->type) ? add_list(bytes, value, query->type)
                                    : add_number(bytes, value, width_of(query->type));
    }
}

static const char *expectation(enum answer_type type)
{
    static const char *const kinds[] = {
        [ANSWER_TEXT] = "a string",
        [ANSWER_BOOL] = "true or false",
        [ANSWER_UINT] = "a whole number from 0 to 4294967295",
        [ANSWER_ULONG] = "a whole number that is not negative",
        [ANSWER_SIZE] = "a whole number that is not negative",
        [ANSWER_UINTS] = "a list of whole numbers from 0 to 4294967295",
        [ANSWER_SIZES] = "a list of whole numbers that are not negative",
        [ANSWER_VERSIONS] = "a list of strings such as \"cl_khr_fp64 1.0.0\"",
        [ANSWER_BYTES] = "an object whose \"bytes\" has pairs of hex digits",
        [ANSWER_PRIVATE] = "0, since it would identify a machine"};
    return kinds[type];
}

static json_t *item_to_json(struct span item, enum answer_type type)
{
    if (type != ANSWER_VERSIONS) {
        const uint64_t number = cursor_number(&(struct cursor){.rest = item}, item.size);
        return type == ANSWER_BOOL ? json_boolean(number)
                                   : json_integer(number > INT64_MAX ? INT64_MAX : (int64_t)number);
    }
    cl_name_version named;
    memcpy(&named, item.data, sizeof named);
    return json_span(span_of(tool_printf(
        "%.*s %u.%u.%u", (int)sizeof named.name - 1, named.name, CL_VERSION_MAJOR(named.version),
        CL_VERSION_MINOR(named.version), CL_VERSION_PATCH(named.version))));
}

/* A NUL follows the bytes. Some drivers give an answer another size than the standard does, and an
 * application may have come to rely on that. */
static json_t *answer_to_json(const struct query *query, struct span bytes)
{
    const size_t width = width_of(query->type);
    const bool fits = is_list(query->type) ? bytes.size % width == 0 : bytes.size == width;
    if (query->type == ANSWER_PRIVATE)
        return json_integer(0);
    if (query->type == ANSWER_TEXT)
        return json_span(span_of(bytes.data));
    if (query->type == ANSWER_BYTES || (!fits && !query_is_required(query))) {
        struct buf digits = {0};
        json_t *object = json_object();
        for (size_t i = 0; i < bytes.size; i++)
            buf_printf(&digits, "%02x", (unsigned char)bytes.data[i]);
        put(object, "bytes", json_span(tool_keep(&digits)));
        return object;
    }
    if (!is_list(query->type))
        return item_to_json(span_first(bytes, width), query->type);
    json_t *list = json_array();
    for (; bytes.size >= width; bytes = span_after(bytes, width))
        append(list, item_to_json(span_first(bytes, width), query->type));
    return list;
}

/* ---- From a device ---- */

static const char *part_of(const struct query *query)
{
    return query_is_of_platform(query) ? "platform" : "device";
}

static bool ask(cl_device_id device, const struct query *query, size_t room, void *into,
                size_t *size)
{
    if (!query_is_of_platform(query))
        return opencl.clGetDeviceInfo(device, query->code, room, into, size) == CL_SUCCESS;
    return opencl.clGetPlatformInfo(query_device_platform(device), query->code, room, into, size) ==
           CL_SUCCESS;
}

json_t *description_of_device(const struct device *device)
{
    const struct target *target = device_target(device);
    json_t *json = json_object();
    put_number(json, "format", FORMAT);
    put_text(json, "architecture", target->architecture);
    put_text(json, "card", device->name);
    put_text(json, "origin", tool_printf("the device, under driver %s", target->driver_version));
    put_object(json, "platform");
    put_object(json, "device");
    for (const struct query *query = all_queries; query->name; query++) {
        size_t size = 0;
        if (!ask(device->id, query, 0, NULL, &size))
            continue;
        char *bytes = tool_alloc(size + 1);
        if (size == 0 || ask(device->id, query, size, bytes, NULL))
            put(json_object_get(json, part_of(query)), query->name,
                answer_to_json(query, (struct span){bytes, size}));
    }
    return json;
}

/* ---- From JSON ---- */

static const struct query *query_named(const char *name)
{
    const struct query *query = all_queries;
    while (query->name && strcmp(query->name, name) != 0)
        query++;
    return query->name ? query : NULL;
}

static const char *text_field(const json_t *json, const char *name, const char *where)
{
    const json_t *value = json_object_get(json, name);
    if (value && !json_is_string(value))
        die(EXIT_FAILED, "%s: \"%s\" must be a string", where, name);
    return value ? json_string_value(value) : "";
}

static void check_fields(json_t *json, const char *where)
{
    const char *name = NULL;
    json_t *value = json_object_get(json, "format");
    if (!json_is_object(json))
        die(EXIT_FAILED, "%s: a description must be a JSON object", where);
    if (value && json_integer_value(value) != FORMAT)
        die(EXIT_FAILED, "%s: \"format\" must be %d%s", where, FORMAT,
            json_integer_value(value) > FORMAT ? "; a later release of clcc has written this" : "");
    json_object_foreach(json, name, value) {
        const bool is_part = span_matches(span_of(name), NAME_LIST("platform", "device"));
        if (is_part && !json_is_object(value))
            die(EXIT_FAILED, "%s: \"%s\" must be an object", where, name);
        if (!is_part && !span_matches(span_of(name), NAME_LIST("format", "architecture", "card",
                                                               "origin", "like")))
            die(EXIT_FAILED, "%s: unknown field \"%s\" (see 'clcc devices --describe')", where,
                name);
    }
}

/* Gives `own` laid over the description that it is like. */
static json_t *resolve(json_t *own, const char *where)
{
    const char *like = text_field(own, "like", where);
    const struct description *base = *like ? description_shipped(family_find(like)) : NULL;
    if (*like && !base)
        die(EXIT_FAILED, "%s: \"like\" names %s, of which clcc has no description", where, like);
    json_t *whole = base ? json_deep_copy(base->json) : json_pack("{si}", "format", FORMAT);
    const char *name = NULL;
    json_t *value = NULL;
    if (base) {
        put_text(whole, "card", "");
        put_text(whole, "origin", "");
    }
    json_object_foreach(own, name, value) {
        json_t *part = json_object_get(whole, name);
        need_memory((json_is_object(part) ? json_object_update(part, value)
                                          : json_object_set(whole, name, value)) == 0);
    }
    json_object_del(whole, "like");
    return whole;
}

static void read_part(struct buf *answers, json_t *json, const char *part, const char *where)
{
    json_t *object = json_object_get(json, part);
    struct buf bytes = {0};
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(object, next, name, value) {
        const struct query *query = query_named(name);
        if (!query || strcmp(part_of(query), part) != 0)
            die(EXIT_FAILED, "%s: %s.%s is no query of a %s that clcc knows", where, part, name,
                part);
        if (json_is_null(value)) {
            json_object_del(object, query->name);
            continue;
        }
        if (!answer_from_json(&bytes, query, value))
            die(EXIT_FAILED, "%s: %s.%s must be %s", where, part, name, expectation(query->type));
        const struct span answer = tool_keep(&bytes);
        record_add(answers, answer_field(query->code).text, answer);
        if (query->short_size)
            record_add(answers, answer_field(query->code).text,
                       span_first(answer, query->short_size));
    }
    for (const struct query *query = all_queries; query->name; query++)
        if (query_is_required(query) && strcmp(part_of(query), part) == 0 &&
            !json_object_get(object, query->name))
            die(EXIT_FAILED, "%s: %s.%s is missing", where, part, query->name);
}

/* A name that this release does not know may still be a device's, so only its family must fit. */
static void check_architecture(const struct description *description, const char *where)
{
    const char *name = description->architecture;
    bool fits = !*name;
    for (const struct family *const *family = all_families; *family; family++)
        fits |= strcmp((*family)->vendor, description->vendor->name) == 0 && strchr(name, ':') &&
                span_equal(span_until(name, ':'), span_until((*family)->architectures->name, ':'));
    if (!fits)
        die(EXIT_FAILED, "%s: \"architecture\" is %s, which is none of %s (see 'clcc targets')",
            where, name, answer_text(description->answers, CL_PLATFORM_VENDOR));
}

static struct description *description_read(json_t *own, const char *where)
{
    struct description *description = tool_alloc(sizeof *description);
    struct buf record = {0};
    check_fields(own, where);
    json_t *json = resolve(own, where);
    read_part(&record, json, "platform", where);
    read_part(&record, json, "device", where);
    const struct span answers = tool_keep(&record);
    const char *card = text_field(json, "card", where);
    *description = (struct description){
        text_field(json, "architecture", where),
        *card ? card : answer_text(answers, CL_DEVICE_NAME),
        text_field(json, "origin", where),
        vendor_for(&(struct platform_facts){
            answer_text(answers, CL_PLATFORM_NAME), answer_text(answers, CL_PLATFORM_VENDOR),
            answer_text(answers, CL_PLATFORM_VERSION), answer_number(answers, CL_DEVICE_TYPE)}),
        answers,
        json};
    check_architecture(description, where);
    if (answer_bytes(answers, CL_DEVICE_MAX_WORK_ITEM_SIZES).size !=
        answer_number(answers, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS) * sizeof(size_t))
        die(EXIT_FAILED,
            "%s: device.CL_DEVICE_MAX_WORK_ITEM_SIZES must have as many numbers as "
            "CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS says",
            where);
    return description;
}

const struct description *description_of_present(const struct device *device)
{
    return description_read(json_keep(description_of_device(device)), device->name);
}

const struct description *description_shipped(struct family_member member)
{
    static struct map known;
    static struct map families;
    if (!member.family || !member.family->cards)
        return NULL;
    const struct span vendor = span_of(member.family->vendor);
    if (!map_get(&families, vendor)) {
        json_t *cards = json_parse(span_of(member.family->cards), vendor.data);
        need_memory(map_put(&families, &tool.arena, vendor, cards));
        for (size_t i = 0; i < json_array_size(cards); i++) {
            struct description *card = description_read(json_array_get(cards, i), vendor.data);
            need_memory(map_put(&known, &tool.arena, span_of(card->architecture), card));
        }
    }
    const char *name = member.architecture->name;
    if (!map_get(&known, span_of(name)) && member.family->unlisted_card)
        need_memory(map_put(&known, &tool.arena, span_of(name),
                            description_read(json_keep(member.family->unlisted_card(name)), name)));
    return map_get(&known, span_of(name));
}

const struct description *description_named(const char *name)
{
    if (strchr(name, '/') || span_ends(span_of(name), ".json") ||
        (!family_find(name).family && file_exists(name))) {
        input_note(name);
        return description_read(json_read_file(name, MAX_FILE_SIZE), name);
    }
    possible_targets targets = {0};
    targets_take(&targets, name);
    if (targets.at->group)
        die_usage("a stand-in is one card, so name the architectures of %s that you want", name);
    const struct description *description = description_shipped(targets.at->member);
    if (!description)
        die(EXIT_FAILED,
            "clcc has no description of %s (see 'clcc targets'): run 'clcc devices --describe' "
            "on such a device, and give --target that file",
            targets.at->member.architecture->name);
    return description;
}

const struct device *description_device(const struct description *description)
{
    static const struct {
        const char *name;
        cl_uint query;
    } texts[] = {{"platform", CL_PLATFORM_NAME},        {"device", CL_DEVICE_NAME},
                 {"driver", CL_DRIVER_VERSION},         {"device-version", CL_DEVICE_VERSION},
                 {"device-profile", CL_DEVICE_PROFILE}, {"extensions", CL_DEVICE_EXTENSIONS}};
    const struct span answers = description->answers;
    struct buf record = {0};
    struct buf features = {0};
    record_add_text(&record, "stand-in", description_label(description));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        record_add_text(&record, texts[i].name, answer_text(answers, texts[i].query));
    record_add_number(&record, "images", answer_number(answers, CL_DEVICE_IMAGE_SUPPORT));
    for (struct span rest = answer_bytes(answers, CL_DEVICE_OPENCL_C_FEATURES);
         rest.size >= sizeof(cl_name_version); rest = span_after(rest, sizeof(cl_name_version)))
        words_add(&features, span_of(rest.data + offsetof(cl_name_version, name)));
    record_add(&record, "features", tool_keep(&features));
    struct device *device = device_stand_in(tool_keep(&record), description->vendor->name, NULL);
    device->label = device->name = description_label(description);
    return device;
}
