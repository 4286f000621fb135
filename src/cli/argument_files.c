#include "cli/argument_files.h"

#include "cli/output_files.h"
#include "cli/tool.h"
#include "key/recipe.h"
#include "os/file.h"

enum {
    MAX_DEPTH = 16,
    MAX_ARGUMENTS = 1000000
};

typedef VEC(char *) argument_list;

/* Takes the next word off the text, which starts at it. */
static char *take_word(struct span *text, const char *path)
{
    struct buf word = {0};
    char quote = '\0';
    size_t i = 0;
    for (; i < text->size && (quote || !is_space(text->data[i])); i++) {
        const char c = text->data[i];
        if (c == '\\' && quote != '\'' && i + 1 < text->size)
            buf_add_char(&word, text->data[++i]);
        else if (c == quote || (!quote && (c == '"' || c == '\'')))
            quote = (char)(quote ? '\0' : c);
        else
            buf_add_char(&word, c);
    }
    if (quote)
        die_usage("%s has a quote that is not closed", path);
    *text = span_trim(span_after(*text, i));
    return (char *)tool_keep(&word).data;
}

static void add_argument(argument_list *list, char *argument, unsigned depth)
{
    if (argument[0] != '@' || !argument[1] || file_exists(argument)) {
        TOOL_PUSH(list, argument);
        return;
    }
    struct buf content = {0};
    struct error error;
    if (depth > MAX_DEPTH || list->count > MAX_ARGUMENTS)
        die_usage("%s names itself, or too many other files", argument + 1);
    if (!source_read(argument + 1, false, &content, &error))
        die_usage("%s", error.text);
    input_note(argument + 1);
    buf_replace(&content, "\\\r\n", " ");
    buf_replace(&content, "\\\n", " ");
    for (struct span text = span_trim(tool_keep(&content)); text.size;)
        add_argument(list, take_word(&text, argument + 1), depth + 1);
}

void expand_argument_files(int *argc, char ***argv)
{
    argument_list list = {0};
    TOOL_PUSH(&list, (*argv)[0]);
    for (int i = 1; i < *argc; i++)
        add_argument(&list, (*argv)[i], 0);
    *argc = (int)list.count;
    TOOL_PUSH(&list, NULL);
    *argv = list.at;
}
