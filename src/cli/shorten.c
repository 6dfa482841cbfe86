#include "cli/shorten.h"

#include <locale.h>
#include <wchar.h>

#include "base/put.h"
#include "host/host.h"

#define DOTS "..."

enum {
    DOTS_WIDTH = sizeof DOTS - 1,
    SHORT_ARGUMENTS = 20, /* so "(anonymous namespace)" stays */
    DEEPEST_KEPT = 3,
};

/* Steps over one character, and returns its columns. */
static size_t next_character(const char **at)
{
    static bool ready;
    if ((unsigned char)**at < 0x80)
        return ++*at, 1;
    if (!ready && !setlocale(LC_CTYPE, "C.UTF-8")) /* the text is UTF-8, whatever the user's locale */
        setlocale(LC_CTYPE, "en_US.UTF-8");
    ready = true;
    size_t size = 1;
    while (((unsigned char)(*at)[size] & 0xc0) == 0x80)
        size++;
    wchar_t character = L'?';
    mbrtowc(&character, *at, size, &(mbstate_t){0});
    *at += size;
    int columns = wcwidth(character);
    return columns < 0 ? 1 : (size_t)columns;
}

size_t width_of(const char *text)
{
    size_t width = 0;
    while (*text)
        width += next_character(&text);
    return width;
}

size_t bytes_that_fit(const char *text, size_t room)
{
    const char *end = text;
    size_t width = 0;
    for (const char *at = text; *at && (width += next_character(&at)) <= room;)
        end = at;
    return (size_t)(end - text);
}

/* Puts `with`, which is no longer, in the place of the bytes from `start` up to `end`. */
static void replace(char *start, const char *end, const char *with)
{
    memmove(put_string(start, with), end, strlen(end) + 1);
}

/* The first bracket of `brackets` that follows a name, as in a call or a template, or the text's end. */
static char *find_arguments(char *name, const char *brackets)
{
    char *at = name;
    while (*(at += strcspn(at, brackets)) && (at == name || strchr(" :", at[-1])))
        at++;
    return at;
}

static bool needs_shortening(char *name, size_t room)
{
    return width_of(name) > room && (strstr(name, "::") || *find_arguments(name, "<("));
}

/* The length of an operator's name whose signs would pass for brackets, or 0. */
static size_t operator_at(const char *at)
{
    if (at[0] == '-' && at[1] == '>')
        return 2;
    if (*at != 'o' || strncmp(at, "operator", 8) != 0)
        return 0;
    return 8 + (strncmp(at + 8, "()", 2) == 0 ? 2 : strspn(at + 8, "<>=-"));
}

/* Puts dots inside each pair of `brackets` that lies `level` deep and holds over `longest` bytes. Does
 * nothing unless the brackets pair up. */
static void elide(char *name, const char *brackets, size_t level, size_t longest)
{
    char *brief = memory_get(strlen(name) + 1), *to = brief, *inside = brief;
    size_t depth = 0;
    for (const char *at = name; *at;) {
        size_t length = MAX(operator_at(at), 1);
        if (*at == brackets[1] && depth && depth-- == level && (size_t)(to - inside) > longest)
            to = PUT(inside, DOTS);
        to = put_bytes(to, at, length);
        if (*at == brackets[0] && ++depth == level)
            inside = to;
        at += length;
    }
    if (!depth)
        *put_bytes(name, brief, (size_t)(to - brief)) = 0;
    free(brief);
}

void shorten_arguments(char *name, size_t room)
{
    if (!needs_shortening(name, room))
        return;
    char *whole = format_string("%s", name);
    for (size_t level = DEEPEST_KEPT; level && width_of(name) > room; level--)
        elide(memcpy(name, whole, strlen(whole) + 1), "<>", level, SHORT_ARGUMENTS);
    free(whole);
    if (width_of(name) > room)
        elide(name, "()", 1, SHORT_ARGUMENTS);
}

static void remove_all(char *name, const char *part)
{
    char *to = name;
    size_t length = strlen(part);
    for (const char *at = name; *at;)
        if (strncmp(at, part, length) == 0)
            at += length;
        else
            *to++ = *at++;
    *to = 0;
}

/* Only a template has one in its name. */
static void drop_return_type(char *name)
{
    char *arguments = find_arguments(name, "("), *start = name;
    if (arguments == name || arguments[-1] != '>')
        return;
    for (char *at = name; at < arguments && !operator_at(at); at++)
        if (*at == ' ')
            start = at + 1;
    replace(name, start, "");
}

/* The function's own name stays, with the class or namespace that holds it. */
static void drop_outer_scopes(char *name, size_t room)
{
    const char *arguments = find_arguments(name, "("), *start = name, *last = name, *next;
    for (next = name; (next = strstr(next, "::")) && next < arguments; next += 2)
        last = next;
    for (size_t width = width_of(name);
         width > room + (size_t)(start - name) && (next = strstr(start, "::")) && next < last;)
        start = next + 2;
    replace(name, start, "");
}

void shorten_scopes(char *name, size_t room)
{
    if (!needs_shortening(name, room))
        return;
    remove_all(name, "(anonymous namespace)::");
    static const char *const pairs[] = {"()", "<>"};
    for (size_t i = 0; i < COUNT_OF(pairs) && width_of(name) > room; i++)
        elide(name, pairs[i], 1, DOTS_WIDTH);
    char *lambda = strstr(name, "::{lambda(");
    if (lambda && width_of(name) > room)
        replace(lambda, strchr(lambda, 0), "::{lambda}");
    if (width_of(name) > room)
        drop_return_type(name);
    drop_outer_scopes(name, room);
    static const char *const fillers[] = {" const", "(" DOTS ")", "<" DOTS ">"};
    for (size_t i = 0; i < COUNT_OF(fillers) && width_of(name) > room; i++)
        remove_all(name, fillers[i]);
}

/* Puts dots after the first `head` columns, and as much of the end as fits after them. */
static void cut(char *text, size_t room, size_t head)
{
    size_t width = width_of(text);
    if (width <= room)
        return;
    if (room <= DOTS_WIDTH) {
        text[bytes_that_fit(text, room)] = 0;
        return;
    }
    size_t tail_room = room - DOTS_WIDTH - head;
    const char *tail = text + bytes_that_fit(text, width - tail_room);
    if (width_of(tail) > tail_room) /* a wide character lies across the cut; its accents go with it */
        tail += bytes_that_fit(tail, 2);
    replace(text + (head ? bytes_that_fit(text, head) : 0), tail, DOTS);
}

void shorten_middle(char *text, size_t room)
{
    cut(text, room, (room - MIN(room, DOTS_WIDTH) + 1) / 2);
}

void shorten_start(char *text, size_t room)
{
    cut(text, room, 0);
}
