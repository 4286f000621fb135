#include "diagnostics/export.h"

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
    VEC_EACH(diagnostic, &collection->all)
        add_diagnostic(array, collection, *diagnostic);
}
