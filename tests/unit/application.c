/* Which script an interpreter's command line runs. */
#include "store/application.h"
#include "support.h"

static void check(const char *command, const char *expected)
{
    struct buf words = {0};
    struct span rest = span_of(command);
    for (struct span word; span_split(&rest, ' ', &word); buf_add_char(&words, '\0'))
        buf_add(&words, word);
    const char *name = arena_copy(&scratch, application_script(buf_span(&words)));
    buf_free(&words);
    if (strcmp(name, expected) != 0)
        fail_msg("'%s' runs '%s', and not '%s'", command, expected, name);
}

TEST(python_is_named_by_its_script_or_module)
{
    check("python solve.py input.dat", "solve.py");
    check("/opt/env/bin/python3.13t -u -W ignore -Xdev ../bin/solve -m other", "solve");
    check("python3 -- solve.py", "solve.py");
    check("python3 -m models.train --epochs 2", "models.train");
    check("pypy3 -Bummodels.train", "models.train");
    check("python3 tools/solver/", "solver");
    check("python3 tools/solver/__main__.py", "solver");
    check("python3 -m mpi4py solve.py", "solve.py");
    check("python3 -m cProfile -s time -m models.train", "models.train");
    check("python3 /usr/bin/ipython3", "ipython3");
    check("python3 python2.py input.dat", "python2.py");
}

TEST(other_interpreters_are_too)
{
    check("julia -t 4 -Jsys.so --project=. --threads=2 run.jl", "run.jl");
    check("java -Xmx4g -cp lib/a.jar org.example.Main input", "org.example.Main");
    check("java -Dmode=fast -jar /opt/viewer.jar", "viewer.jar");
    check("node --require hook.js app.js", "app.js");
    check("perl5.36.0 -w -Mfeature=say -I lib run.pl", "run.pl");
    check("ruby -r opencl run.rb", "run.rb");
    check("luajit -l ffi run.lua", "run.lua");
    check("php -d memory_limit=1G -f run.php", "run.php");
    check("/usr/lib/R/bin/exec/R --no-echo --file=fit.R --args data", "fit.R");
    check("octave-cli-7.3.0 --path lib fit.m", "fit.m");
    check("dotnet bin/Solver.dll", "Solver.dll");
}

TEST(some_commands_have_no_script)
{
    static const char *const commands[] = {"",
                                           "solver input.py",
                                           "pythonic input.py",
                                           "Render scene.R",
                                           "python3",
                                           "python3 -m",
                                           "python3 -W",
                                           "python3 - input.dat",
                                           "python3 -uc pass input.dat",
                                           "perl -we 1 input.dat",
                                           "R --args data"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        check(commands[i], "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {IN_FOLDER(python_is_named_by_its_script_or_module),
                                       IN_FOLDER(other_interpreters_are_too),
                                       IN_FOLDER(some_commands_have_no_script)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
