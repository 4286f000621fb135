#include "os/tool/terminal.h"

#include "os/windows/wide.h"

/* A console counts only if it takes the escape sequences of a terminal. */
bool file_is_terminal(int fd)
{
    DWORD mode = 0;
    return GetConsoleMode(handle_of(fd), &mode) &&
           SetConsoleMode(handle_of(fd), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

size_t terminal_columns(int fd)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(handle_of(fd), &screen)
               ? (size_t)(screen.srWindow.Right - screen.srWindow.Left + 1)
               : 80;
}

size_t terminal_character_width(uint32_t character)
{
    const wchar_t unit = (wchar_t)character;
    WORD kind = 0;
    if (character < 0x80 || character > 0xffff || !GetStringTypeW(CT_CTYPE3, &unit, 1, &kind))
        return 1;
    if (kind & C3_NONSPACING)
        return 0;
    return !(kind & C3_HALFWIDTH) &&
                   kind & (C3_FULLWIDTH | C3_IDEOGRAPH | C3_HIRAGANA | C3_KATAKANA)
               ? 2
               : 1;
}
