#include "cli/table.h"

#include "cli/shorten.h"
#include "host/terminal.h"

enum {
    COLUMN_LIMIT = 16,
    GAP = 2,
    /* On a terminal, optional columns go before text gets less than `ROOMY`, and others before `NARROW`. */
    ROOMY_NAME = 32,
    ROOMY_TEXT = 16,
    NARROW_NAME = 20,
    NARROW_TEXT = 8,
    /* Elsewhere. */
    WIDEST_ALIGNED = 60,
    LONG_NAME = 80,
};

struct column {
    const char *heading;
    size_t width, optional;
    bool is_text, hidden;
};

struct layout {
    struct column columns[COLUMN_LIMIT];
    size_t count, width; /* the latter is the terminal's, or 0 */
    bool colour;
};

static char *printable(struct text text)
{
    char *cell = memory_get(ESCAPE_ROOM * text.length + 1);
    return memory_resize(cell, (size_t)(put_printable(cell, text) - cell) + 1, 1);
}

void table_name(struct table *table, const char *before, struct text name, const char *after)
{
    *ARRAY_ADD(table->cells) = (struct cell){*before ? printable(text_of(before)) : NULL, printable(name),
                                             *after ? printable(text_of(after)) : NULL, table->style};
}

void table_text(struct table *table, struct text text)
{
    size_t indent = 0;
    while (indent < text.length && text.data[indent] == ' ')
        indent++;
    *ARRAY_ADD(table->cells) = (struct cell){
        indent ? printable((struct text){text.data, indent}) : NULL,
        printable((struct text){text.data + indent, text.length - indent}), .style = table->style};
}

void table_number(struct table *table, struct shown number)
{
    table_text(table, text_of(number.text));
}

static void print_text(struct output *output, enum style style, struct text text)
{
    static const char *const codes[] = {[STYLE_TITLE] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_BAD] = "31",
                                        [STYLE_GOOD] = "32",
                                        [STYLE_WARNING] = "33"};
    if (style && text.length)
        output_format(output, "\033[%sm%.*s\033[0m", codes[style], (int)text.length, text.data);
    else
        output_text(output, text);
}

static void print_spaces(struct output *output, size_t count)
{
    output->out.at = (char *)memset(output_reserve(output, count), ' ', count) + count;
}

void print_wrapped(struct output *output, enum style style, const char *text, size_t indent)
{
    size_t width = terminal_width(output->descriptor), room = width > indent + 1 ? width - indent : SIZE_MAX;
    style = terminal_has_colour(output->descriptor) ? style : STYLE_PLAIN;
    for (;;) {
        size_t length = bytes_that_fit(text, room);
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        length = space ? (size_t)(space - text) : length;
        print_text(output, style, (struct text){text, length});
        output_text(output, TEXT("\n"));
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
        print_spaces(output, indent);
    }
}

void print_styled(struct output *output, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = format_arguments(format, arguments), *line = printable(text_of(raw));
    va_end(arguments);
    size_t indent = strspn(line, " ");
    print_spaces(output, indent);
    print_wrapped(output, style, line + indent, indent);
    free(line);
    free(raw);
}

void print_title(struct output *output, const char *title)
{
    output_text(output, TEXT("\n"));
    print_styled(output, STYLE_TITLE, "%s", title);
}

static size_t width_around(const struct cell *cell)
{
    return (cell->before ? width_of(cell->before) : 0) + (cell->after ? width_of(cell->after) : 0);
}

/* The last column is the row's name. */
static bool is_name(const struct layout *layout, const struct column *column)
{
    return column == &layout->columns[layout->count - 1];
}

/* Whether the table fits, were the name and the other text cut to these widths. */
static bool fits(const struct layout *layout, size_t name, size_t text)
{
    size_t total = 0;
    for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++) {
        size_t limit = !column->is_text ? SIZE_MAX : is_name(layout, column) ? name : text;
        total += column->hidden ? 0 : GAP + MIN(column->width, limit);
    }
    return total <= layout->width;
}

/* Hides the most optional column, and of equals the last. The name stays. */
static bool hide_one(struct layout *layout, size_t least_optional)
{
    struct column *chosen = NULL;
    for (struct column *column = layout->columns; !is_name(layout, column); column++)
        if (!column->hidden && column->optional >= (chosen ? chosen->optional : least_optional))
            chosen = column;
    return chosen && (chosen->hidden = true);
}

static void fit_terminal(struct layout *layout)
{
    while (!fits(layout, ROOMY_NAME, ROOMY_TEXT) && hide_one(layout, 1))
        ;
    while (!fits(layout, NARROW_NAME, NARROW_TEXT) && hide_one(layout, 0))
        ;
    /* The name gets as much as it can while other text has a third of that, and then the rest. */
    size_t name = layout->width, text = layout->width;
    while (name > 1 && !fits(layout, name, text)) {
        name--;
        text = name >= ROOMY_NAME ? MAX(name / 3, ROOMY_TEXT) : MAX(name / 2 - MIN(name / 2, 2), NARROW_TEXT);
    }
    while (name < layout->width && fits(layout, name + 1, text))
        name++;
    while (text < layout->width && fits(layout, name, text + 1))
        text++;
    for (struct column *column = layout->columns; column < layout->columns + layout->count; column++)
        if (column->is_text)
            column->width = MIN(column->width, is_name(layout, column) ? name : text);
}

static void lay_out(struct layout *layout, const struct table *table, int descriptor)
{
    *layout = (struct layout){.width = terminal_width(descriptor), .colour = terminal_has_colour(descriptor)};
    for (const char *heading; (heading = table->columns[layout->count]);) {
        size_t optional = strspn(heading, "~");
        bool is_text = heading[optional] == '<';
        heading += optional + is_text;
        layout->columns[layout->count++] = (struct column){heading, strlen(heading), optional, is_text};
    }
    for (size_t i = 0; layout->count && i < table->cells.count; i++) {
        struct column *column = &layout->columns[i % layout->count];
        size_t width = width_around(&table->cells.items[i]) + width_of(table->cells.items[i].text);
        column->width = MAX(column->width, layout->width ? width : MIN(width, WIDEST_ALIGNED));
    }
    if (layout->width && layout->count)
        fit_terminal(layout);
}

/* The whole cell, as short as it has to be. The caller frees it. */
static char *shortened(const struct cell *cell, size_t room, bool must_fit)
{
    size_t own_room = room - MIN(room, width_around(cell));
    char *name = format_string("%s", cell->text);
    shorten_arguments(name, must_fit ? own_room : LONG_NAME);
    if (must_fit) {
        shorten_scopes(name, own_room);
        shorten_middle(name, MAX(own_room, room / 2));
    }
    char *text =
        format_string("%s%s%s", cell->before ? cell->before : "", name, cell->after ? cell->after : "");
    if (must_fit) {
        size_t indent = strspn(text, " "), excess = width_of(text) - MIN(width_of(text), room);
        memmove(text, text + MIN(indent, excess), strlen(text) + 1 - MIN(indent, excess));
        shorten_middle(text, room);
    }
    free(name);
    return text;
}

/* Without `cells` it is the headings. */
static void print_row(const struct layout *layout, const struct cell *cells, struct output *output)
{
    size_t spaces = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &layout->columns[i];
        if (column->hidden)
            continue;
        struct cell cell =
            cells ? cells[i] : (struct cell){.text = (char *)column->heading, .style = STYLE_FAINT};
        char *brief = column->is_text ? shortened(&cell, column->width, layout->width) : NULL;
        const char *text = brief ? brief : cell.text;
        size_t padding = column->width - MIN(column->width, width_of(text));
        spaces += GAP + (column->is_text ? 0 : padding);
        if (*text) {
            print_spaces(output, spaces);
            print_text(output, layout->colour ? cell.style : STYLE_PLAIN, text_of(text));
            spaces = 0;
        }
        spaces += column->is_text ? padding : 0;
        free(brief);
    }
    output_text(output, TEXT("\n"));
}

static void print_cells(const struct table *table, struct output *output)
{
    struct layout layout;
    lay_out(&layout, table, output->descriptor);
    size_t rows = layout.count ? table->cells.count / layout.count : 0;
    print_title(output, table->title);
    print_row(&layout, NULL, output);
    for (size_t row = 0; row < rows; row++)
        print_row(&layout, &table->cells.items[row * layout.count], output);
    if (table->rows > rows)
        print_styled(output, STYLE_FAINT, "  and %s more (--top 0 shows all)",
                     show_count(table->rows - rows).text);
}

void table_print(struct table *table, struct output *output)
{
    if (table->cells.count)
        print_cells(table, output);
    ARRAY_EACH (cell, table->cells) {
        free(cell->before);
        free(cell->text);
        free(cell->after);
    }
    free(table->cells.items);
}
