/* Tables for a terminal. Cells are added row by row, and text from the recording is escaped. On a terminal a
 * table fits the width; elsewhere it has every column, and only long C++ names are shortened. */
#pragma once

#include "cli/units.h"
#include "host/host.h"
#include "host/output.h"

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum style { STYLE_PLAIN, STYLE_TITLE, STYLE_FAINT, STYLE_BAD, STYLE_GOOD, STYLE_WARNING };

struct cell {
    char *before, *text, *after; /* `text` is shortened first; the others may be NULL */
    enum style style;
};

struct table {
    const char *title;
    /* Headings, of which the last is NULL. One with a '<' in front is of text, and aligned left. Before that
     * may come some '~': the more a column has, the sooner it is left out of a narrow terminal. */
    const char *const *columns;
    size_t rows; /* that there are, whether or not they were added */
    ARRAY(struct cell) cells;
    enum style style; /* of the cells that are added next */
};

void table_text(struct table *table, struct text text);
/* A name, between two texts that are no part of it. */
void table_name(struct table *table, const char *before, struct text name, const char *after);
void table_number(struct table *table, struct shown number);
/* Prints and frees it. Without cells it prints nothing. */
void table_print(struct table *table, struct output *output);

/* A line of its own, escaped. On a terminal it is wrapped between words. */
void print_styled(struct output *output, enum style style, const char *format, ...) PRINTF(3);
#define print_line(output, ...) print_styled(output, STYLE_PLAIN, __VA_ARGS__)
/* The same after an empty line. */
void print_title(struct output *output, const char *title);
/* Goes on with a line that has reached the column `indent`, where further lines start too. Does not escape.
 */
void print_wrapped(struct output *output, enum style style, const char *text, size_t indent);
