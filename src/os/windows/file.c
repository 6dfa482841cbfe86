#include "os/windows/win32.h"

#include "os/file.h"

bool failed(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return errno = EEXIST, false;
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return errno = ENOENT, false;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT:
        return errno = EACCES, false;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return errno = ENOSPC, false;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return errno = ENOMEM, false;
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
        return errno = EINVAL, false;
    case ERROR_DIRECTORY:
        return errno = ENOTDIR, false;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return errno = ENAMETOOLONG, false;
    default:
        return errno = EIO, false;
    }
}

bool path_from_wide(char *path, const wchar_t *wide, size_t length)
{
    int bytes = WideCharToMultiByte(CP_UTF8, 0, wide, (int)length, path, PATH_MAX - 1, nullptr, nullptr);
    path[bytes] = 0;
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return bytes || failed();
}

/* The form of an absolute path that has no limit of 260 characters: C:/a becomes \\?\C:\a, and //host/a
 * becomes \\?\UNC\host\a. It lasts until the next call; the guard keeps others out. */
static const wchar_t *long_form(const char *path)
{
    static wchar_t wide[PATH_MAX + 16];
    bool device = strncmp(path, "//?/", 4) == 0 || strncmp(path, "//./", 4) == 0,
         remote = path[0] == '/' && !device;
    wcscpy(wide, remote ? L"\\\\?\\UNC\\" : L"\\\\?\\");
    wchar_t *rest = wide + wcslen(wide);
    MultiByteToWideChar(CP_UTF8, 0, path + (device ? 4 : remote ? 2 : 0), -1, rest, PATH_MAX);
    for (wchar_t *slash = rest; (slash = wcschr(slash, L'/'));)
        *slash = L'\\';
    return wide;
}

bool path_absolute(char *absolute, const char *path)
{
    static wchar_t given[PATH_MAX], full[PATH_MAX];
    DWORD length = MultiByteToWideChar(CP_UTF8, 0, path, -1, given, PATH_MAX)
                       ? GetFullPathNameW(given, PATH_MAX, full, nullptr)
                       : 0;
    if (length >= PATH_MAX)
        return errno = ENAMETOOLONG, false;
    if (!length)
        return failed();
    return path_from_wide(absolute, full, length - (full[length - 1] == L'\\'));
}

/* A drive or a share cannot be made, so only the outcome counts. The folder has its parent's permissions. */
bool folder_make(const char *path)
{
    static char part[PATH_MAX];
    if (!path_format(part, "%s/", path))
        return false;
    DWORD error = 0;
    for (char *slash = part; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        error = CreateDirectoryW(long_form(part), nullptr) ? 0 : GetLastError();
    }
    DWORD attributes = GetFileAttributesW(long_form(part));
    if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY)
        return true;
    SetLastError(error == ERROR_ALREADY_EXISTS ? ERROR_DIRECTORY : error);
    return failed();
}

/* Others may read, rename or remove the file meanwhile, and children do not inherit it. */
static int open_file(const char *path, DWORD access, DWORD disposition)
{
    HANDLE file = CreateFileW(long_form(path), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                              nullptr, disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (file == INVALID_HANDLE_VALUE)
        failed();
    return (int)(intptr_t)file;
}

int file_create(struct known_file *file)
{
    return open_file(file->path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW);
}

int file_reopen(const struct known_file *file)
{
    return open_file(file->path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
}

int file_hold(const struct known_file *file)
{
    return file_reopen(file);
}

/* Programs do not close handles that are not theirs. */
bool file_is(const struct known_file *, int)
{
    return true;
}

int file_open_to_read(const char *path)
{
    return open_file(path, GENERIC_READ, OPEN_EXISTING);
}

void file_close(int descriptor)
{
    int error = errno;
    CloseHandle(handle_of(descriptor));
    errno = error;
}

static OVERLAPPED place(uint64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

bool file_read_at(int descriptor, void *data, size_t size, uint64_t offset, size_t *got)
{
    OVERLAPPED at = place(offset);
    DWORD length = 0;
    bool read = ReadFile(handle_of(descriptor), data, (DWORD)MIN(size, GIB), &length, &at);
    *got = length;
    return read || GetLastError() == ERROR_HANDLE_EOF || failed();
}

size_t file_write_at(int descriptor, const void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (DWORD wrote = 1; done < size && wrote; done += wrote) {
        OVERLAPPED at = place(offset + done);
        if (!WriteFile(handle_of(descriptor), (const char *)data + done, (DWORD)MIN(size - done, GIB), &wrote,
                       &at))
            return failed(), done;
    }
    return done;
}

/* There is no call that gathers, and calls are dear, so the copies are made here. */
bool file_append_copies(int descriptor, struct text block, size_t size)
{
    static char copies[256 * KIB];
    size_t filled = 0;
    for (; filled < size && filled + block.length <= sizeof copies; filled += block.length)
        memcpy(copies + filled, block.data, block.length);
    for (DWORD wrote; size; size -= wrote) {
        OVERLAPPED at_end = place(UINT64_MAX);
        if (!WriteFile(handle_of(descriptor), copies, (DWORD)MIN(size, filled), &wrote, &at_end) || !wrote)
            return failed();
    }
    return true;
}

bool file_size(int descriptor, uint64_t *size)
{
    LARGE_INTEGER length = {};
    bool known = GetFileSizeEx(handle_of(descriptor), &length);
    *size = (uint64_t)length.QuadPart;
    return known || failed();
}

bool file_resize(int descriptor, uint64_t size)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (int64_t)size};
    return SetFileInformationByHandle(handle_of(descriptor), FileEndOfFileInfo, &end, sizeof end) || failed();
}

bool file_was_removed(int descriptor)
{
    FILE_STANDARD_INFO file;
    return GetFileInformationByHandleEx(handle_of(descriptor), FileStandardInfo, &file, sizeof file) &&
           (file.DeletePending || file.NumberOfLinks == 0);
}

uint64_t file_size_limit(void)
{
    return UINT64_MAX;
}

bool disk_allowance(const char *path, uint64_t *bytes)
{
    static char folder[PATH_MAX];
    ULARGE_INTEGER available, total;
    if (!path_format(folder, "%s/", path)) /* a share must end in a slash */
        return false;
    if (!GetDiskFreeSpaceExW(long_form(folder), &available, &total, nullptr))
        return failed();
    *bytes = disk_beyond_reserve(available.QuadPart, total.QuadPart, 1);
    return true;
}
