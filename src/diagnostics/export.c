#include "diagnostics/export.h"

#include "base/path.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "os/folder.h"

/* ---- JSON ---- */

static void put_location(json_t *object, const struct position *where)
{
    put_text(object, "file", where->path);
    if (where->line)
        put_number(object, "line", where->line);
    if (where->column)
        put_number(object, "column", where->column);
}

static void add_diagnostic(json_t *array, const struct collection *collection,
                           const struct diagnostic *diagnostic)
{
    json_t *object = append_object(array);
    put_text(object, "severity", severity_name(diagnostic->severity));
    put(object, "message", json_span(diagnostic->message));
    put_location(object, diagnostic->where.path ? &diagnostic->where : &collection->program);
    if (diagnostic->flag)
        put_text(object, "flag", diagnostic->flag);
    if (diagnostic->where.text.data)
        put(object, "source_line", json_span(diagnostic->where.text));

    json_t *includers = put_array(object, "included_from");
    VEC_EACH(includer, &diagnostic->includers)
        put_location(append_object(includers), includer);
    if (diagnostic->devices.count == 0)
        return; /* a note */
    json_t *notes = put_array(object, "notes");
    VEC_EACH(note, &diagnostic->notes)
        add_diagnostic(notes, collection, note);
    json_t *devices = put_array(object, "devices");
    VEC_EACH(device, &diagnostic->devices)
        append(devices, json_span(span_of(*device)));
}

void export_json(json_t *array, const struct collection *collection)
{
    const size_t first = json_array_size(array);
    VEC_EACH(diagnostic, &collection->all)
        add_diagnostic(array, collection, *diagnostic);
    for (size_t i = first; i < json_array_size(array); i++)
        put_text(json_array_get(array, i), "variant",
                 collection->variant ? collection->variant : "");
}

/* ---- SARIF ---- */

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* Relative paths are from here. */
#define BASE_ID "SRCROOT"

static const char *uri_of(const char *path)
{
    struct buf uri = {0};
    const struct span text = span_of(path);
    const size_t root = path_root_size(text);
    if (root)
        buf_add_text(&uri, span_starts(text, "/") ? "file://" : "file:///");
    for (size_t i = 0; i < text.size; i++) {
        const char byte = text.data[i];
        if (is_letter(byte) || is_digit(byte) || strchr(i < root ? "/-._~:" : "/-._~", byte))
            buf_add_char(&uri, byte);
        else
            buf_printf(&uri, "%%%02X", (unsigned char)byte);
    }
    return tool_keep(&uri).data;
}

/* Drivers count bytes, and SARIF counts characters. */
static uint64_t character_column(const struct position *where)
{
    uint64_t column = where->column;
    for (size_t at = 0; at < where->text.size && at + 1 < where->column;) {
        uint32_t character = 0;
        const size_t size = utf8_next(span_after(where->text, at), &character);
        at += size ? size : 1;
        if (size > 1 && at < where->column)
            column -= size - 1;
    }
    return column;
}

const char *path_under(const char *root, const char *path)
{
    const char *real = path_real(&tool.arena, path_folder(&tool.arena, path));
    const char *whole = real ? path_join(&tool.arena, real, span_of(path_leaf(path)))
                             : path_absolute(&tool.arena, path);
    const char *start = tool_printf("%s/", root);
    return span_starts(span_of(whole), start) ? whole + strlen(start) : whole;
}

static json_t *add_location(json_t *array, const struct position *where, const char *root)
{
    const char *path = root && !where->is_virtual ? path_under(root, where->path) : where->path;
    json_t *location = append_object(array);
    json_t *physical = put_object(location, "physicalLocation");
    json_t *artifact = put_object(physical, "artifactLocation");
    put_text(artifact, "uri", uri_of(path));
    if (!path_root_size(span_of(path)) && !where->is_virtual)
        put_text(artifact, "uriBaseId", BASE_ID);
    if (where->line == 0)
        return location;

    json_t *region = put_object(physical, "region");
    put_number(region, "startLine", where->line);
    if (where->column)
        put_number(region, "startColumn", character_column(where));
    if (where->text.data) {
        json_t *context = put_object(physical, "contextRegion");
        put_number(context, "startLine", where->line);
        put(put_object(context, "snippet"), "text", json_span(where->text));
    }
    return location;
}

static void add_related(json_t *array, const struct position *where, struct span message,
                        const char *root)
{
    json_t *location = add_location(array, where, root);
    put_number(location, "id", json_array_size(array));
    put(put_object(location, "message"), "text", json_span(message));
}

static void add_result(json_t *results, const struct collection *collection,
                       const struct diagnostic *diagnostic, const char *root)
{
    json_t *result = append_object(results);
    put_text(result, "ruleId",
             diagnostic->flag ? diagnostic->flag : severity_name(diagnostic->severity));
    put_text(result, "level",
             diagnostic->severity >= SEVERITY_WARNING ? severity_name(diagnostic->severity)
                                                      : "note");
    put(put_object(result, "message"), "text", json_span(diagnostic->message));
    add_location(put_array(result, "locations"),
                 diagnostic->where.path ? &diagnostic->where : &collection->program, root);

    json_t *related = put_array(result, "relatedLocations");
    VEC_EACH(note, &diagnostic->notes)
        if (note->where.path)
            add_related(related, &note->where, note->message, root);
    VEC_EACH(includer, &diagnostic->includers)
        add_related(related, includer, span_of("included from here"), root);
    json_t *devices = put_array(put_object(result, "properties"), "devices");
    VEC_EACH(device, &diagnostic->devices)
        append(devices, json_span(span_of(*device)));
}

json_t *export_sarif(const struct collection *collections, size_t count, const char *root)
{
    json_t *document = json_object();
    put_text(document, "$schema", SCHEMA);
    put_text(document, "version", "2.1.0");
    json_t *run = append_object(put_array(document, "runs"));
    json_t *driver = put_object(put_object(run, "tool"), "driver");
    put_text(driver, "name", "clcc");
    put_text(driver, "version", PACKAGE_VERSION);
    put_text(run, "columnKind", "unicodeCodePoints");
    const char *here = root ? root : path_current(&tool.arena);
    put_text(put_object(put_object(run, "originalUriBaseIds"), BASE_ID), "uri",
             uri_of(tool_printf("%s/", strcmp(here, "/") == 0 ? "" : here)));

    json_t *results = put_array(run, "results");
    for (size_t i = 0; i < count; i++)
        VEC_EACH(diagnostic, &collections[i].all)
            add_result(results, &collections[i], *diagnostic, root);
    return document;
}
