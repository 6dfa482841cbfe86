#include "cli/table.h"

#include "cli/shorten.h"
#include "host/terminal.h"

enum {
    COLUMN_LIMIT = 16,
    GAP = 2,
    DEEPEST_LEVEL = 30, /* paths of hundreds of calls are common */
    /* On a terminal, optional columns go before text gets less than `ROOMY`, and others before `NARROW`. */
    ROOMY_NAME = 32,
    ROOMY_TEXT = 16,
    NARROW_NAME = 20,
    NARROW_TEXT = 8,
    NARROW_DOMAIN = 10,
    /* Elsewhere. */
    WIDEST_ALIGNED = 60,
    LONG_NAME = 80,
};

struct column {
    const char *heading;
    size_t width, optional;
    bool is_text, hidden, is_cut;
};

struct layout {
    struct column columns[COLUMN_LIMIT];
    size_t count, width; /* the latter is the terminal's, or 0 */
    size_t name;         /* the last column that is not optional names the row */
    size_t indent;
    bool colour;
};

/* Each text with a zero after it. The caller frees it. */
static char *printable(const struct text *texts, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += ESCAPE_ROOM * texts[i].length + 1;
    char *start = memory_get(size), *at = start;
    for (size_t i = 0; i < count; i++) {
        at = texts[i].length ? put_printable(at, texts[i]) : at;
        *at++ = 0;
    }
    return memory_resize(start, (size_t)(at - start), 1);
}

bool table_next_row(struct table *table, size_t top)
{
    return ++table->rows <= top || !top;
}

void table_parts(struct table *table, const struct text parts[CELL_PARTS], size_t depth)
{
    *ARRAY_ADD(table->cells) = (struct cell){printable(parts, CELL_PARTS), depth, table->style};
}

void table_text(struct table *table, struct text text)
{
    table_parts(table, (struct text[CELL_PARTS]){[PART_NAME] = text}, 0);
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
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : nullptr;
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
    char *raw = format_arguments(format, arguments), *line = printable((struct text[]){text_of(raw)}, 1);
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

/* A cell, taken apart. Shortening it changes the cell. */
struct parts {
    char *of[CELL_PARTS];
};

static struct parts parts_of(const struct cell *cell)
{
    struct parts parts = {{cell->parts}};
    for (size_t i = 1; i < CELL_PARTS; i++)
        parts.of[i] = strchr(parts.of[i - 1], 0) + 1;
    return parts;
}

static size_t parts_width(const struct parts *parts)
{
    size_t width = *parts->of[PART_DOMAIN] ? strlen("[] ") : 0;
    for (size_t i = 0; i < CELL_PARTS; i++)
        width += width_of(parts->of[i]);
    return width;
}

/* What the others leave of `room` for one part, but at least `least`. */
static size_t room_for(const struct parts *parts, enum cell_part part, size_t room, size_t least)
{
    return MAX(room - MIN(room, parts_width(parts) - width_of(parts->of[part])), least);
}

/* The name matters most, and then what tells it from others of that name. */
static void shorten_parts(struct parts *parts, size_t room)
{
    char *name = parts->of[PART_NAME], *after = parts->of[PART_AFTER];
    shorten_arguments(name, room_for(parts, PART_NAME, room, 0));
    shorten_start(parts->of[PART_DOMAIN], room_for(parts, PART_DOMAIN, room, NARROW_DOMAIN));
    shorten_scopes(name, room_for(parts, PART_NAME, room, room / 2));
    if (room_for(parts, PART_NAME, room, 0) < MIN(width_of(name), room / 2))
        *parts->of[PART_DOMAIN] = 0;
    shorten_middle(name, room_for(parts, PART_NAME, room, room / 2));
    size_t left = room_for(parts, PART_AFTER, room, 0);
    if (width_of(after) > left && left < NARROW_TEXT)
        *after = 0;
    else if (*after)
        shorten_start(after + 1, left - 1); /* its space stays */
}

static bool is_name(const struct layout *layout, const struct column *column)
{
    return column == &layout->columns[layout->name];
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
    struct column *chosen = nullptr;
    for (struct column *column = layout->columns; column < layout->columns + layout->count; column++)
        if (!column->hidden && !is_name(layout, column) &&
            column->optional >= (chosen ? chosen->optional : least_optional))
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
    for (struct column *column = layout->columns; column < layout->columns + layout->count; column++) {
        size_t limit = is_name(layout, column) ? name : text;
        column->is_cut = column->is_text && column->width > limit;
        column->width = column->is_cut ? limit : column->width;
    }
}

static void lay_out(struct layout *layout, const struct table *table, int descriptor)
{
    *layout = (struct layout){.width = terminal_width(descriptor),
                              .indent = MAX(table->indent, 1),
                              .colour = terminal_has_colour(descriptor)};
    for (const char *heading; (heading = table->columns[layout->count]);) {
        size_t optional = strspn(heading, "~");
        bool is_text = heading[optional] == '<';
        heading += optional + is_text;
        layout->name = optional ? layout->name : layout->count;
        layout->columns[layout->count++] = (struct column){heading, strlen(heading), optional, is_text};
    }
    for (size_t i = 0; layout->count && i < table->cells.count; i++) {
        struct column *column = &layout->columns[i % layout->count];
        struct parts parts = parts_of(&table->cells.items[i]);
        size_t width = MIN(table->cells.items[i].depth, DEEPEST_LEVEL) * layout->indent + parts_width(&parts);
        column->width = MAX(column->width, layout->width ? width : MIN(width, WIDEST_ALIGNED));
    }
    if (layout->width && layout->count)
        fit_terminal(layout);
}

/* The caller frees it. */
static char *cell_text(const struct layout *layout, const struct column *column, const struct cell *cell)
{
    struct parts parts = parts_of(cell);
    size_t deepest = layout->width && column->is_cut ? MIN(column->width / 3 / layout->indent, DEEPEST_LEVEL)
                                                     : DEEPEST_LEVEL,
           indent = MIN(cell->depth, deepest) * layout->indent;
    if (!layout->width)
        shorten_arguments(parts.of[PART_NAME], LONG_NAME);
    else if (indent + parts_width(&parts) > column->width)
        shorten_parts(&parts, column->width - indent);

    char *text = memory_get(indent + sizeof "[] " + (size_t)(strchr(parts.of[PART_AFTER], 0) - cell->parts)),
         *at = (char *)memset(text, ' ', indent) + indent, level[NUMBER_ROOM];
    size_t digits = (size_t)(put_unsigned(level, cell->depth) - level);
    if (cell->depth > deepest && digits < indent)
        memcpy(at - digits - 1, level, digits);
    if (*parts.of[PART_DOMAIN])
        at = stpcpy(stpcpy(stpcpy(at, "["), parts.of[PART_DOMAIN]), "] ");
    stpcpy(stpcpy(at, parts.of[PART_NAME]), parts.of[PART_AFTER]);
    return text;
}

/* One that is too long keeps its first word. The caller frees it. */
static char *heading_text(const struct column *column)
{
    size_t length = strlen(column->heading);
    length = length > column->width ? MIN(strcspn(column->heading, ", "), column->width) : length;
    return format_string("%.*s", (int)length, column->heading);
}

/* Without `cells` it is the headings. */
static void print_row(const struct layout *layout, const struct cell *cells, struct output *output)
{
    size_t spaces = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = &layout->columns[i];
        if (column->hidden)
            continue;
        char *text = cells ? cell_text(layout, column, &cells[i]) : heading_text(column);
        enum style style = cells ? cells[i].style : STYLE_FAINT;
        size_t padding = column->width - MIN(column->width, width_of(text));
        spaces += GAP + (column->is_text ? 0 : padding);
        if (*text) {
            print_spaces(output, spaces);
            print_text(output, layout->colour ? style : STYLE_PLAIN, text_of(text));
            spaces = 0;
        }
        spaces += column->is_text ? padding : 0;
        free(text);
    }
    output_text(output, TEXT("\n"));
}

static void print_cells(const struct table *table, struct output *output)
{
    struct layout layout;
    lay_out(&layout, table, output->descriptor);
    size_t rows = layout.count ? table->cells.count / layout.count : 0;
    print_title(output, table->title);
    print_row(&layout, nullptr, output);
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
    ARRAY_EACH (cell, table->cells)
        free(cell->parts);
    free(table->cells.items);
}
