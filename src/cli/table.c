#include "cli/table.h"

#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { COLUMN_LIMIT = 16, GAP = 2, NARROWEST_TEXT = 16, WIDEST_ALIGNED = 60 };

static char *printable(struct text text)
{
    char *cell = memory_get(ESCAPE_ROOM * text.length + 1);
    put_printable(cell, text);
    return cell;
}

void table_text(struct table *table, struct text text)
{
    *ARRAY_ADD(table->cells) = printable(text);
}

void table_number(struct table *table, struct shown number)
{
    table_text(table, text_of(number.text));
}

void print_line(struct output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = format_arguments(format, arguments), *line = printable(text_of(raw));
    va_end(arguments);
    output_format(output, "%s\n", line);
    free(line);
    free(raw);
}

/* The bytes of `cell` that fit in `limit` columns, and how many columns they take. */
static size_t fit(const char *cell, size_t limit, size_t *width)
{
    size_t length = 0, left = strlen(cell);
    for (*width = 0; length < left;) {
        wchar_t character = L'?';
        size_t size = mbrtowc(&character, cell + length, left - length, &(mbstate_t){0});
        int columns = wcwidth(character);
        size_t taken = columns < 0 ? 1 : (size_t)columns;
        if (*width + taken > limit)
            break;
        *width += taken;
        length += size <= left ? size : 1;
    }
    return length;
}

static bool is_text(const struct table *table, size_t column)
{
    return *table->columns[column] == '<';
}

/* On a terminal the widest text gives way until the table fits. Elsewhere nothing is cut. */
static bool narrow(const struct table *table, size_t *widths, size_t count)
{
    struct winsize window;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || !window.ws_col) {
        for (size_t column = 0; column < count; column++)
            widths[column] = MIN(widths[column], WIDEST_ALIGNED);
        return false;
    }
    for (;;) {
        size_t total = 0, *widest = NULL;
        for (size_t column = 0; column < count; column++) {
            widths[column] = MIN(widths[column], window.ws_col);
            total += GAP + widths[column];
            if (is_text(table, column) && widths[column] > NARROWEST_TEXT &&
                (!widest || widths[column] > *widest))
                widest = &widths[column];
        }
        if (total <= window.ws_col || !widest)
            return true;
        --*widest;
    }
}

static void print_cell(struct output *output, const char *cell, size_t room, bool left, bool last,
                       bool may_cut)
{
    size_t width, length = fit(cell, SIZE_MAX, &width);
    bool cut = may_cut && width > room;
    if (cut) {
        length = fit(cell, room - 3, &width);
        width += 3;
    }
    int padding = (int)(room - MIN(room, width));
    if (length || !last)
        output_format(output, "%*s%.*s%s%*s", GAP + (left ? 0 : padding), "", (int)length, cell,
                      cut ? "..." : "", left && !last ? padding : 0, "");
    output_text(output, last ? TEXT("\n") : TEXT(""));
}

static void print_cells(const struct table *table, struct output *output)
{
    size_t count = 0, widths[COLUMN_LIMIT], width;
    for (; table->columns[count]; count++)
        widths[count] = strlen(table->columns[count]) - is_text(table, count);
    if (!count)
        return;
    for (size_t i = 0; i < table->cells.count; i++) {
        fit(table->cells.items[i], SIZE_MAX, &width);
        widths[i % count] = MAX(widths[i % count], width);
    }
    bool may_cut = narrow(table, widths, count);

    output_format(output, "\n%s\n", table->title);
    for (size_t i = 0; i < count + table->cells.count; i++) {
        size_t column = i % count;
        const char *cell = i < count ? table->columns[i] + is_text(table, i) : table->cells.items[i - count];
        print_cell(output, cell, widths[column], is_text(table, column), column == count - 1, may_cut);
    }
    if (table->rows > table->cells.count / count)
        output_format(output, "  and %s more (--top 0 shows all)\n",
                      show_count(table->rows - table->cells.count / count).text);
}

void table_print(struct table *table, struct output *output)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* the cells are, whatever the user's locale */
    if (table->cells.count)
        print_cells(table, output);
    ARRAY_EACH (cell, table->cells)
        free(*cell);
    free(table->cells.items);
}
