#include "reader/symbols.h"

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include "base/hash.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI's demangler. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

struct module_file {
    struct {
        const struct text *path;
        uint64_t build;
    } key;
    bool opened;
    Dwfl *session;
    Dwfl_Module *module; /* NULL if it cannot be used */
};

struct symbols {
    struct recording *recording;
    struct map files;
};

struct symbols *symbols_new(struct recording *recording)
{
    struct symbols *symbols = memory_get(sizeof *symbols);
    *symbols = (struct symbols){recording, MAP_OF(struct module_file)};
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    MAP_EACH (struct module_file, file, &symbols->files)
        dwfl_end(file->session);
    map_clear(&symbols->files);
    free(symbols);
}

const struct text *demangled(struct pool *pool, const char *symbol)
{
    char *plain = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    const struct text *name = pool_intern(pool, text_of(plain ? plain : symbol));
    free(plain);
    return name;
}

static void open_file(struct symbols *symbols, struct module_file *file)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    const char *path = file->key.path->data;
    struct stat status;
    file->opened = true;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && (file->session = dwfl_begin(&callbacks))) {
        file->module = dwfl_report_elf(file->session, path, path, -1, 0, true);
        dwfl_report_end(file->session, NULL, NULL);
    }
    const unsigned char *id = (const unsigned char *)"";
    GElf_Addr place;
    int length = file->module ? dwfl_module_build_id(file->module, &id, &place) : 0;
    if (!file->module || hash_bytes(id, (size_t)MAX(length, 0), 0) != file->key.build) {
        recording_problem(symbols->recording,
                          "%s is gone or has been rebuilt, so its functions have no names", path);
        file->module = NULL;
    }
}

const struct text *symbols_function(struct symbols *symbols, struct text path, uint64_t build,
                                    uint64_t offset)
{
    struct pool *pool = &symbols->recording->pool;
    struct module_file *file =
        map_get(&symbols->files, &(struct module_file){{pool_intern(pool, path), build}});
    if (!file->opened)
        open_file(symbols, file);
    const char *symbol = file->module ? dwfl_module_addrname(file->module, offset) : NULL;
    return symbol ? demangled(pool, symbol)
                  : pool_format(pool, "%s+0x%lx", basename(file->key.path->data), offset);
}
