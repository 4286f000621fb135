#include "os/tool/terminal.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/windows/wide.h"

#include <shellapi.h>

static UINT code_page_before;

/* The console is the shell's too. */
static void restore_code_page(void)
{
    SetConsoleOutputCP(code_page_before);
}

void start_in_utf8(int *count, char ***arguments)
{
    static struct arena arena;
    VEC(char *) narrow = {0};
    int wide_count = 0;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &wide_count);
    for (int i = 0; wide && i < wide_count; i++)
        VEC_PUSH(&arena, &narrow, (char *)narrow_copy(&arena, wide[i]));
    if (wide && VEC_PUSH(&arena, &narrow, NULL) && !arena.failed) {
        *count = wide_count;
        *arguments = narrow.at;
    }
    LocalFree(wide);

    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    code_page_before = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8))
        atexit(restore_code_page);
}
