#include "store/application.h"

#include <stdatomic.h>

#include "base/record.h"
#include "base/words.h"
#include "os/self.h"

enum {
    MAX_NAME_SIZE = 100 /* every line of the journal has the name */
};

/* Each list is of words (base/words.h). An option that is in none of them stands alone. */
struct interpreter {
    const char *names;
    const char *with_value;  /* options whose value may be the next word */
    const char *with_script; /* options whose value is what is run */
    const char *with_code;   /* options after which there is no script */
    bool joins_letters;      /* -ab means -a -b, and -aVALUE means -a VALUE */
};

static const struct interpreter interpreters[] = {
    {"python pypy", "-W -X --check-hash-based-pycs --jit", "-m", "-c", true},
    /* Python's own programs that run another. */
    {"cProfile ipython mpi4py pdb", "-c -o -s -rc --outfile --sort --profile", "-m", "", false},
    {"julia", "-C -J -L -p -t --cpu-target --load --procs --sysimage --threads", "-m --module",
     "-e -E --eval --print", true},
    {"java", "-cp -classpath -p --add-exports --add-modules --add-opens --class-path --module-path",
     "-jar -m --module", "", false},
    {"node nodejs", "-r --import --require", "", "-e -p --eval --print", false},
    {"perl", "-I -M -m", "", "-e -E", true},
    {"ruby", "-C -E -I -r", "", "-e", true},
    {"lua luajit", "-e -l", "", "", true},
    {"php", "-c -d", "-f", "-r", true},
    {"R", "-d -g", "-f --file", "-e --args", false},
    {"octave octave-cli octave-gui", "-p --path", "", "--eval", false},
    {"dotnet mono mono-sgen", "--config --depsfile --runtimeconfig", "", "", false},
};

static struct span leaf_of(struct span path)
{
    while (path.size > 1 && span_ends(path, "/"))
        path.size--;
    const char *slash = span_find_last(path, '/');
    return slash ? span_between(slash + 1, span_end(path)) : path;
}

/* A version may follow the name, as in python3.13t or octave-8.4, but no file's extension. */
static bool is_version(struct span text)
{
    if (span_starts(text, "-"))
        text = span_after(text, 1);
    const char *dot = span_find_last(text, '.');
    return text.size && is_digit(text.data[0]) &&
           (!dot || (dot + 1 < span_end(text) && is_digit(dot[1])));
}

static const struct interpreter *interpreter_named(struct span program)
{
    for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
        struct span names = span_of(interpreters[i].names);
        for (struct span name; span_split(&names, ' ', &name);)
            if (span_equal(span_first(program, name.size), name) &&
                (program.size == name.size || is_version(span_after(program, name.size))))
                return &interpreters[i];
    }
    return NULL;
}

enum meaning {
    STANDS_ALONE,
    TAKES_VALUE,
    TAKES_SCRIPT,
    TAKES_CODE
};

static enum meaning meaning_of(const struct interpreter *interpreter, struct span option)
{
    if (words_hold(span_of(interpreter->with_value), option))
        return TAKES_VALUE;
    if (words_hold(span_of(interpreter->with_script), option))
        return TAKES_SCRIPT;
    return words_hold(span_of(interpreter->with_code), option) ? TAKES_CODE : STANDS_ALONE;
}

/* Also gives the option's value, if that is in the same word. */
static enum meaning read_option(const struct interpreter *interpreter, struct span word,
                                struct span *value)
{
    if (!interpreter->joins_letters || span_starts(word, "--")) {
        const char *equals = span_find(word, "=");
        *value = equals ? span_between(equals + 1, span_end(word)) : span_of("");
        return meaning_of(interpreter, equals ? span_between(word.data, equals) : word);
    }
    enum meaning meaning = STANDS_ALONE;
    for (size_t i = 1; i < word.size && meaning == STANDS_ALONE; i++) {
        meaning = meaning_of(interpreter, (struct span){(const char[]){'-', word.data[i]}, 2});
        *value = span_after(word, i + 1);
    }
    return meaning;
}

/* Takes the interpreter's options off `words`, and then the script. */
static struct span take_script(const struct interpreter *interpreter, struct span *words)
{
    for (struct span word; span_split(words, '\0', &word) && !span_is(word, "-");) {
        if (!span_starts(word, "-"))
            return word;
        struct span value = span_of("");
        const enum meaning meaning = read_option(interpreter, word, &value);
        if (meaning == TAKES_CODE)
            break;
        if (meaning != STANDS_ALONE && value.size == 0)
            span_split(words, '\0', &value);
        if (meaning == TAKES_SCRIPT)
            return value;
    }
    return span_of("");
}

struct span application_script(struct span command_line)
{
    struct span program = span_of("");
    struct span name = span_of("");
    span_split(&command_line, '\0', &program);
    for (const struct interpreter *interpreter = interpreter_named(leaf_of(program)); interpreter;
         interpreter = interpreter_named(name)) {
        struct span script = take_script(interpreter, &command_line);
        if (script.size == 0)
            break;
        if (span_ends(script, "/__main__.py"))
            script.size -= strlen("/__main__.py");
        name = leaf_of(script);
    }
    return name;
}

const char *application_name(struct arena *arena)
{
    const struct span program = span_of(process_name());
    struct span script = span_of("");
    struct buf words = {0};
    if (interpreter_named(program) && command_line_read(&words))
        script = application_script(buf_span(&words));
    const char *name = arena_copy(arena, span_first(script.size ? script : program, MAX_NAME_SIZE));
    buf_free(&words);
    return name;
}

uint64_t application_run(uint64_t now_ns)
{
    static _Atomic uint64_t first_ns;
    uint64_t run = 0;
    if (parse_number(span_of(variable_get(RUN_VARIABLE)), &run))
        return run;
    return atomic_compare_exchange_strong(&first_ns, &run, now_ns) ? now_ns : run;
}
