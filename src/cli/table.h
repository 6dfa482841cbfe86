/* Tables for a terminal. Cells are added row by row, and text from the recording is escaped. */
#pragma once

#include "cli/units.h"
#include "host/host.h"
#include "host/output.h"

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct table {
    const char *title;
    /* Headings, of which the last is NULL. One that starts with '<' is of text, and aligned left. */
    const char *const *columns;
    size_t rows; /* that there are, whether or not they were added */
    ARRAY(char *) cells;
};

void table_text(struct table *table, struct text text);
void table_number(struct table *table, struct shown number);
/* Prints and frees it. Without cells it prints nothing. */
void table_print(struct table *table, struct output *output);
/* A line of its own, escaped. */
void print_line(struct output *output, const char *format, ...) PRINTF(2);
