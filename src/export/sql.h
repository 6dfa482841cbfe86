/* A new SQLite database, filled row by row. Every failure is the output's. */
#pragma once

#include "host/output.h"

struct sql {
    struct output *output;
    struct sqlite3 *database;
    char *scratch; /* its file, if that is to be copied to the output */
    ARRAY(struct sql_table *) tables;
    ARRAY(char) text;
};

/* Gives false if there is no database to close. */
bool sql_open(struct sql *sql, struct output *output, const char *schema);
void sql_close(struct sql *sql);

/* The table must have a column that is NOT NULL, besides its key. */
struct sql_table *sql_table(struct sql *sql, const char *name, int columns);

/* Each gives the table's next cell. */
void sql_integer(struct sql_table *table, int64_t value);
/* NULL for 0. */
void sql_reference(struct sql_table *table, uint64_t id);
/* An integer where it is one that fits, and NULL for NaN. */
void sql_number(struct sql_table *table, long double value, bool real);
/* As put_printable(). */
void sql_text(struct sql_table *table, struct text text);
void sql_null(struct sql_table *table);
