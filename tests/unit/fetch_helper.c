/* When a fetch helper is kept and when it is not. A stand-in answers with its process id. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "base/record.h"
#include "os/folder.h"
#include "remote/fetch_helper.h"
#include "support.h"

static bool take(struct span line, void *pid)
{
    return !parse_number(line, pid);
}

static uint64_t ask(const char *remote)
{
    struct cache cache;
    uint64_t pid = 0;
    if (access("tool", X_OK) != 0) {
        write_text("tool", "#!/bin/sh\nexec 3<&0\nwhile read -r line; do echo $$; done <&3 &\n");
        assert_int_equal(chmod("tool", 0700), 0);
    }
    assert_true(cache_open(&cache, &(struct cache_request){"cache", "a test",
                                                           path_absolute(&scratch, "tool"),
                                                           .ignore_settings = true}));
    settings_set(&cache.settings, &scratch, SETTING_REMOTE, span_of(remote), "a test");
    settings_set(&cache.settings, &scratch, SETTING_REMOTE_TIMEOUT, span_of("60s"), "a test");
    assert_int_equal(fetch_helper_ask(&cache, span_of("\n"), take, &pid), FETCH_HELPER_DONE);
    cache_close(&cache);
    return pid;
}

TEST(it_is_kept_for_the_same_settings_and_process)
{
    const uint64_t first = ask("a");
    assert_int_equal(ask("a"), first);
    assert_int_equal(wait(NULL), -1);
    const pid_t child = fork();
    if (child == 0)
        _exit(ask("a") == first);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(ask("a"), first);
    assert_int_not_equal(ask("b"), first);
}

TEST(a_descriptor_that_the_application_has_reused_is_left_alone)
{
    enum {
        MOST = 32
    };
    const uint64_t first = ask("a");
    const int own = open("own", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct stat status;
    int taken = -1;
    for (int fd = STDERR_FILENO + 1; fd < MOST; fd++)
        if (fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
            (fcntl(fd, F_GETFD) & FD_CLOEXEC))
            taken = dup2(own, fd);
    assert_int_not_equal(ask("a"), first);
    assert_int_equal(fstat(taken, &status), 0);
    assert_true(S_ISREG(status.st_mode) && status.st_size == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(it_is_kept_for_the_same_settings_and_process),
        IN_FOLDER(a_descriptor_that_the_application_has_reused_is_left_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
