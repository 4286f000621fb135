/* JSON output, built on Jansson. JSON can hold only Unicode, so a byte that is not UTF-8 becomes
 * U+FFFD. Every function takes ownership of the values that it is given, and exits when memory runs
 * out. */
#ifndef CLCC_CLI_JSON_H
#define CLCC_CLI_JSON_H

#include <jansson.h>

#include "base/buf.h"

json_t *json_span(struct span text);

/* The array of the pieces between separators. */
json_t *json_list(const char *text, char separator);

void put(json_t *object, const char *name, json_t *value);
void put_text(json_t *object, const char *name, const char *text);
void put_number(json_t *object, const char *name, uint64_t number);
void put_seconds(json_t *object, const char *name, uint64_t ns);

/* Adds an empty array or object under that name, and returns it. */
json_t *put_array(json_t *object, const char *name);
json_t *put_object(json_t *object, const char *name);

void append(json_t *array, json_t *value);
json_t *append_object(json_t *array);

/* These give a value that lasts until the tool ends. The last two exit at a mistake, with a message
 * that has its line. */
json_t *json_keep(json_t *value);
json_t *json_parse(struct span text, const char *name);
json_t *json_read_file(const char *path, size_t most_bytes);

/* Gives the text, in the tool's arena. `flags` are Jansson's. */
const char *json_text(json_t *value, size_t flags);

/* Both print to stdout. The first indents and adds a line end. The second prints one line, without
 * a line end. */
void print_json(json_t *value);
void print_json_line(json_t *value);

#endif
