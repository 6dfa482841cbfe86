#include "host/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool ignored;

void terminal_ignore(void)
{
    ignored = true;
}

size_t terminal_width(int descriptor)
{
    enum { USUAL_WIDTH = 80 };
    struct winsize window;
    if (ignored || ioctl(descriptor, TIOCGWINSZ, &window) != 0)
        return 0;
    if (window.ws_col)
        return window.ws_col;
    /* A serial line, or the terminal of a container or a CI job, may not know its size. */
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, nullptr, 10) : 0;
    return width > 0 && width <= UINT16_MAX ? (size_t)width : USUAL_WIDTH;
}

bool terminal_is_capable(int descriptor)
{
    const char *type = getenv("TERM");
    return !ignored && isatty(descriptor) && !(type && strcmp(type, "dumb") == 0);
}

bool terminal_has_colour(int descriptor)
{
    const char *refused = getenv("NO_COLOR");
    return terminal_is_capable(descriptor) && !(refused && *refused);
}
