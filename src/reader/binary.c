#include "reader/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"

struct binary {
    Elf *elf; /* NULL unless it is open */
    int descriptor;
    uint64_t modified;
    struct text build_id;
};

int open_regular(const char *path, int flags, struct stat *status)
{
    /* A recording may name a device, which opening alone can disturb. */
    if (stat(path, status) == 0 && !S_ISREG(status->st_mode))
        return errno = EINVAL, -1;
    int descriptor = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
    if (descriptor < 0 || (fstat(descriptor, status) == 0 && S_ISREG(status->st_mode)))
        return descriptor;
    close(descriptor);
    return errno = EINVAL, -1;
}

Elf_Scn *binary_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return nullptr;
    for (Elf_Scn *each = nullptr; (each = elf_nextscn(elf, each));) {
        const char *found = gelf_getshdr(each, header) ? elf_strptr(elf, names, header->sh_name) : nullptr;
        if (found && header->sh_type != SHT_NOBITS && strcmp(found, name) == 0)
            return each;
    }
    return nullptr;
}

static void binary_close(struct binary *binary)
{
    if (binary->elf && binary->descriptor >= 0)
        close(binary->descriptor);
    elf_end(binary->elf);
    *binary = (struct binary){};
}

/* Leaves it closed unless its build id has that hash. */
static bool binary_open(struct binary *binary, const char *path, uint64_t build)
{
    struct stat status;
    int descriptor = open_regular(path, O_RDONLY, &status);
    if (descriptor < 0)
        return false;
    *binary = (struct binary){elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, nullptr), descriptor,
                              modified_ns(&status), TEXT("")};
    const void *id;
    ssize_t length = elf_kind(binary->elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(binary->elf, &id) : -1;
    if (length > 0)
        binary->build_id = (struct text){id, (size_t)length};
    if (!binary->elf)
        close(descriptor);
    if (length < 0 || hash_bytes(binary->build_id.data, binary->build_id.length, 0) != build)
        binary_close(binary);
    return binary->elf;
}

static void open_code(struct binary *code, const struct origin *origin, struct pool *scratch)
{
    struct text image = origin->image;
    if (image.length) {
        char *copy = memcpy(pool_get(scratch, image.length), image.data, image.length);
        *code = (struct binary){elf_memory(copy, image.length), -1, .build_id = origin->build_id};
    } else if (binary_open(code, origin->key.path->data, origin->key.build) && !code->build_id.length &&
               origin->wall_ns && code->modified > origin->wall_ns) {
        binary_close(code); /* without a build id, only its time tells that it is another */
    }
}

struct search {
    struct binary *debug;
    uint64_t build;
    GElf_Word crc; /* for a file without a build id */
};

static bool PRINTF(2) try_path(const struct search *search, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = format_arguments(format, arguments);
    va_end(arguments);
    struct binary *debug = search->debug;
    if (binary_open(debug, path, search->build)) {
        size_t size = 0;
        const char *bytes = debug->build_id.length ? nullptr : elf_rawfile(debug->elf, &size);
        GElf_Shdr header;
        if ((!debug->build_id.length && libdeflate_crc32(0, bytes, size) != search->crc) ||
            (!binary_section(debug->elf, ".debug_info", &header) &&
             !binary_section(debug->elf, ".symtab", &header)))
            binary_close(debug);
    }
    free(path);
    return debug->elf;
}

/* Where debuginfod's clients keep what the user has fetched. */
static bool try_cache(const struct search *search, const char *id)
{
    const char *own = getenv("DEBUGINFOD_CACHE_PATH"), *cache = getenv("XDG_CACHE_HOME"),
               *home = getenv("HOME");
    return own               ? try_path(search, "%s/%s/debuginfo", own, id)
           : cache && *cache ? try_path(search, "%s/debuginfod_client/%s/debuginfo", cache, id)
                             : home && try_path(search, "%s/.cache/debuginfod_client/%s/debuginfo", home, id);
}

/* Looks where gdb does. */
static bool open_debug(struct binary *debug, const struct binary *code, const struct origin *origin,
                       struct pool *scratch)
{
    struct search search = {debug, origin->key.build};
    struct text build_id = code->elf ? code->build_id : origin->build_id;
    char *id = pool_get(scratch, 2 * build_id.length + 1);
    for (size_t i = 0; i < build_id.length; i++)
        sprintf(id + 2 * i, "%02x", (unsigned char)build_id.data[i]);
    const char *link = code->elf ? dwelf_elf_gnu_debuglink(code->elf, &search.crc) : nullptr;
    const char *path = origin->key.path->data, *roots = getenv("ITTPROF_DEBUG_PATH");
    int folder = (int)(basename(path) - path);

    for (const char *root = roots ? roots : "/usr/lib/debug"; *root; root += *root == ':') {
        int length = (int)strcspn(root, ":");
        if ((*id && try_path(&search, "%.*s/.build-id/%.2s/%s.debug", length, root, id, id + 2)) ||
            (link && try_path(&search, "%.*s%.*s%s", length, root, folder, path, link)))
            return true;
        root += length;
    }
    return (link && (try_path(&search, "%.*s.debug/%s", folder, path, link) ||
                     try_path(&search, "%.*s%s", folder, path, link))) ||
           (*id && try_cache(&search, id));
}

bool binary_read(struct origin *origin, struct pool *pool, struct pool *scratch)
{
    struct binary code = {}, debug = {};
    GElf_Shdr header;
    elf_version(EV_CURRENT);
    open_code(&code, origin, scratch);
    if (!binary_section(code.elf, ".debug_info", &header))
        open_debug(&debug, &code, origin, scratch);
    bool found = code.elf || debug.elf;
    if (found && origin->key.kind == ORIGIN_CODE)
        dwarf_names_read(origin, debug.elf ? debug.elf : code.elf, pool, scratch);
    if (found)
        elf_names_read(origin, code.elf, debug.elf, pool);
    binary_close(&debug);
    binary_close(&code);
    return found;
}
