/* A statement costs SQLite more than a row does, so each inserts many. The last of a table is filled up with
 * NULLs, which break a constraint and are ignored. */
#include "export/sql.h"

#include <errno.h>
#include <sqlite3.h>

#include "export/library.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(sqlite3_bind_double) X(sqlite3_bind_int64) X(sqlite3_bind_null) X(sqlite3_bind_text64) X(sqlite3_close) \
    X(sqlite3_errmsg) X(sqlite3_exec) X(sqlite3_finalize) X(sqlite3_open_v2) X(sqlite3_prepare_v2) \
    X(sqlite3_reset) X(sqlite3_step)
/* clang-format on */

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} library;

enum { ROWS_AT_ONCE = 64, LONGEST_TEXT = 16 * MIB };

struct sql_table {
    struct sql *sql;
    sqlite3_stmt *insert;
    int cells, filled;
    struct bound {
        int64_t value;
        enum { BOUND_NULL, BOUND_INTEGER, BOUND_OTHER } type;
    } bound[]; /* for each cell, since most are as they were in the statement's last use */
};

static void check(struct sql *sql, int result)
{
    if (likely(result == SQLITE_OK || result == SQLITE_DONE))
        return;
    int error = result == SQLITE_FULL ? ENOSPC : errno;
    bool system = error && (result == SQLITE_FULL || result == SQLITE_IOERR || result == SQLITE_CANTOPEN);
    output_fail(sql->output, system ? error : EIO, system ? nullptr : library.sqlite3_errmsg(sql->database));
}

static void run(struct sql *sql, const char *statements)
{
    errno = 0;
    if (!sql->output->error)
        check(sql, library.sqlite3_exec(sql->database, statements, nullptr, nullptr, nullptr));
}

/* Nobody sees the file before it is whole, so it needs no journal and no locks. */
bool sql_open(struct sql *sql, struct output *output, const char *schema)
{
    *sql = (struct sql){output};
    if (!library_load(output, SQLITE_LIBRARY, FUNCTIONS(LIBRARY_NAME), &library) ||
        (!output->temporary && !(sql->scratch = output_scratch(output, "database"))))
        return false;
    const char *file = sql->scratch ? sql->scratch : output->temporary;
    char *path = format_string("%s%s", *file == '/' ? "" : "./", file); /* or "file:" might start a URI */
    check(sql, library.sqlite3_open_v2(path, &sql->database,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                       "unix-none"));
    free(path);
    run(sql, "pragma page_size = 16384; pragma journal_mode = off; pragma synchronous = off; begin");
    run(sql, schema);
    return true;
}

struct sql_table *sql_table(struct sql *sql, const char *name, int columns)
{
    struct sql_table *table = *ARRAY_ADD(sql->tables) =
        memory_get(sizeof *table + (size_t)columns * ROWS_AT_ONCE * sizeof *table->bound);
    *table = (struct sql_table){sql, .cells = columns * ROWS_AT_ONCE};
    char *statement = memory_get(strlen(name) + 4 * (size_t)table->cells + 2 * NUMBER_ROOM);
    char *at = PUT(put_string(PUT(statement, "insert or ignore into "), name), " values(?");
    for (int cell = 1; cell < table->cells; cell++)
        at = put_string(at, cell % columns ? ",?" : "),(?");
    PUT(at, ")");
    if (!sql->output->error)
        check(sql, library.sqlite3_prepare_v2(sql->database, statement, -1, &table->insert, nullptr));
    free(statement);
    return table;
}

static ALWAYS_INLINE void next_cell(struct sql_table *table, int result, struct bound bound)
{
    check(table->sql, result);
    table->bound[table->filled] = bound;
    if (likely(++table->filled < table->cells))
        return;
    table->filled = 0;
    if (!table->sql->output->error)
        check(table->sql, library.sqlite3_step(table->insert));
    library.sqlite3_reset(table->insert);
}

void sql_integer(struct sql_table *table, int64_t value)
{
    const struct bound *bound = &table->bound[table->filled];
    bool same = bound->type == BOUND_INTEGER && bound->value == value;
    next_cell(table, same ? SQLITE_OK : library.sqlite3_bind_int64(table->insert, table->filled + 1, value),
              (struct bound){value, BOUND_INTEGER});
}

void sql_null(struct sql_table *table)
{
    bool same = table->bound[table->filled].type == BOUND_NULL;
    next_cell(table, same ? SQLITE_OK : library.sqlite3_bind_null(table->insert, table->filled + 1),
              (struct bound){0, BOUND_NULL});
}

void sql_reference(struct sql_table *table, uint64_t id)
{
    if (id)
        sql_integer(table, (int64_t)id);
    else
        sql_null(table);
}

void sql_number(struct sql_table *table, long double value, bool real)
{
    if (!real && value <= INT64_MAX)
        sql_integer(table, (int64_t)value);
    else
        next_cell(table, library.sqlite3_bind_double(table->insert, table->filled + 1, (double)value),
                  (struct bound){0, BOUND_OTHER});
}

void sql_text(struct sql_table *table, struct text text)
{
    text.length = MIN(text.length, LONGEST_TEXT);
    char *start = ARRAY_REACH(table->sql->text, ESCAPE_ROOM * text.length + 1),
         *end = put_printable(start, text);
    next_cell(table,
              library.sqlite3_bind_text64(table->insert, table->filled + 1, start, (size_t)(end - start),
                                          SQLITE_TRANSIENT, SQLITE_UTF8),
              (struct bound){0, BOUND_OTHER}); /* NOLINT(performance-no-int-to-ptr) */
}

void sql_close(struct sql *sql)
{
    ARRAY_EACH (table, sql->tables) {
        while ((*table)->filled)
            sql_null(*table);
        library.sqlite3_finalize((*table)->insert);
        free(*table);
    }
    run(sql, "commit");
    check(sql, library.sqlite3_close(sql->database));
    if (sql->scratch && !sql->output->error)
        output_copy(sql->output, sql->scratch);
    free(sql->scratch);
    free(sql->tables.items);
    free(sql->text.items);
}
