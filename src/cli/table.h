/* Tables for a terminal. Cells are added row by row, and text from the recording is escaped. On a terminal a
 * table fits the width; elsewhere it has every column, and only long C++ names are shortened. */
#pragma once

#include "cli/units.h"
#include "host/host.h"
#include "host/output.h"

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, nullptr})

enum style { STYLE_PLAIN, STYLE_TITLE, STYLE_FAINT, STYLE_BAD, STYLE_GOOD, STYLE_WARNING };

/* "[DOMAIN] NAME AFTER". Each part is shortened in its own way, and any may be empty. */
enum cell_part { PART_DOMAIN, PART_NAME, PART_AFTER, CELL_PARTS };

struct cell {
    char *parts; /* one after another, each with its zero */
    size_t depth;
    enum style style;
};

struct table {
    const char *title;
    /* Headings, of which the last is NULL. One with a '<' in front is of text, and aligned left. Before that
     * may come some '~': the more a column has, the sooner it is left out of a narrow terminal. */
    const char *const *columns;
    size_t rows; /* that there are, whether or not they were added */
    ARRAY(struct cell) cells;
    size_t indent;    /* columns for each level of a tree, or 0 for one */
    enum style style; /* of the cells that are added next */
};

/* Counts one more row, and says whether it is among the first `top`, where 0 is all. */
bool table_next_row(struct table *table, size_t top);
void table_text(struct table *table, struct text text);
/* At `depth` in a tree. Where it is too deep to be indented, a number says how deep. */
void table_parts(struct table *table, const struct text parts[CELL_PARTS], size_t depth);
void table_number(struct table *table, struct shown number);
/* Prints and frees it. Without cells it prints nothing. */
void table_print(struct table *table, struct output *output);

/* A line of its own, escaped. On a terminal it is wrapped between words. */
void print_styled(struct output *output, enum style style, const char *format, ...) PRINTF(3);
#define print_line(output, ...) print_styled(output, STYLE_PLAIN, __VA_ARGS__)
/* The same after an empty line. */
void print_title(struct output *output, const char *title);
/* Goes on with a line that has reached the column `indent`, where further lines start. Does not escape. */
void print_wrapped(struct output *output, enum style style, const char *text, size_t indent);
