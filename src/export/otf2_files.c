/* Where an OTF2 archive goes. It is three things side by side: NAME.otf2, NAME.def and a folder NAME. */
#include "export/otf2_files.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/export.h"
#include "os/file.h"

/* 0 if there is nothing of that name. */
static mode_t type_of(const char *stem, const char *suffix)
{
    struct stat status;
    char *path = format_string("%s%s", stem, suffix);
    mode_t type = lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
    free(path);
    return type;
}

static bool holds_only_events(const char *path)
{
    DIR *folder = opendir(path);
    bool only = folder;
    for (const struct dirent *entry; only && (entry = readdir(folder));)
        only = ends_with(entry->d_name, ".evt") || ends_with(entry->d_name, ".def") ||
               strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    if (folder)
        closedir(folder);
    return only;
}

/* Whether the three names are free, or are those of an earlier archive. */
static bool may_replace(const char *stem)
{
    mode_t anchor = type_of(stem, ".otf2"), definitions = type_of(stem, ".def"), events = type_of(stem, "");
    return (!anchor || anchor == S_IFREG) && (!definitions || (anchor && definitions == S_IFREG)) &&
           (!events || (anchor && events == S_IFDIR && holds_only_events(stem)));
}

static bool open_archive(struct output *output, const char *path, const char *stem)
{
    static const char *const suffixes[] = {"", ".def", ".otf2"};
    if (!output_open_files(output, path, stem))
        return false;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *name = format_string(OTF2_FOLDER "/" OTF2_NAME "%s", suffixes[i]),
             *to = format_string("%s%s", stem, suffixes[i]);
        output_move(output, name, to);
        free(name);
        free(to);
    }
    return true;
}

static bool open_folder(struct output *output, const char *path)
{
    struct stat status;
    char *name = format_string("%s", path), *stem = format_string("%s/" OTF2_NAME, path);
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/';)
        name[--length] = 0;
    bool opened;
    if (path_is_planted(name)) {
        opened = fail("cannot write %s: %s", path, strerror(errno));
    } else if (stat(name, &status) != 0) {
        if ((opened = output_open_files(output, path, name)))
            output_move(output, OTF2_FOLDER, name);
    } else if (!S_ISDIR(status.st_mode)) {
        opened = fail("cannot write %s: an OTF2 archive needs a folder, and this is a file", path);
    } else {
        opened = may_replace(stem)
                     ? open_archive(output, path, stem)
                     : fail("cannot write %s: %s is in the way, and is no OTF2 archive", path, stem);
    }
    free(name);
    free(stem);
    return opened;
}

/* `-o run.otf2` for a recording named run finds its folder's name taken, and so names a folder too. */
bool open_otf2(struct output *output, const char *path)
{
    if (strcmp(path, "/dev/null") == 0)
        return output_open(output, path);
    if (strcmp(path, "-") == 0)
        return fail("cannot write to stdout: an OTF2 archive is several files, so name a folder");
    umask(umask(0) | S_IRWXG | S_IRWXO); /* as private as the other formats */
    bool anchor = ends_with(basename(path), ".otf2");
    char *stem = format_string("%.*s", (int)(strlen(path) - (anchor ? strlen(".otf2") : 0)), path);
    bool beside = anchor && may_replace(stem),
         opened = beside ? open_archive(output, path, stem) : open_folder(output, path);
    if (opened && anchor && !beside)
        say("%s is taken, so the archive will be %s/" OTF2_NAME ".otf2", stem, path);
    free(stem);
    return opened;
}
