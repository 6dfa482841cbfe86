#include "os/windows/win32.h"

#include "os/aside.h"
#include "os/process.h"
#include "os/warn.h"

enum { LONGEST_VARIABLE = 32767 };

size_t wide_to_utf8(char *to, const wchar_t *wide, size_t units)
{
    int error = errno, count = (int)MIN(units, INT_MAX / WIDE_ROOM);
    int length = WideCharToMultiByte(CP_UTF8, 0, wide, count, to, WIDE_ROOM * count, nullptr, nullptr);
    errno = error;
    return (size_t)length;
}

uint32_t process_id(void)
{
    return GetCurrentProcessId();
}

/* The C runtime's copy of the environment may be out of date, and is not Unicode. */
const char *process_variable(const char *name)
{
    static wchar_t wide_name[64], wide[LONGEST_VARIABLE + 1];
    static char value[WIDE_ROOM * LONGEST_VARIABLE + 1];
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, COUNT_OF(wide_name));
    DWORD units = GetEnvironmentVariableW(wide_name, wide, COUNT_OF(wide));
    if (units == 0 || units >= COUNT_OF(wide))
        return nullptr;
    value[wide_to_utf8(value, wide, units)] = 0;
    return value;
}

void process_on_fork(void (*)(void))
{
}

/* The program keeps our handles and functions, so FreeLibrary must leave us. The destructor then runs at
 * exit. */
void process_on_exit(void (*handler)(void *), void *)
{
    HMODULE self;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       (const wchar_t *)handler, &self);
}

/* Other libraries may still call from their DllMain, but there is no later moment. */
void process_after_destructors(void (*handler)(void *), void *argument)
{
    handler(argument);
}

uint32_t thread_id(void)
{
    return GetCurrentThreadId();
}

uint64_t thread_birth(uint32_t tid)
{
    FILETIME birth, other;
    bool own = tid == GetCurrentThreadId();
    HANDLE thread =
        own ? GetCurrentThread() : OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, tid);
    if (!thread)
        return GetLastError() == ERROR_INVALID_PARAMETER ? 0 : BIRTH_UNKNOWN;
    DWORD owner = own ? GetCurrentProcessId() : GetProcessIdOfThread(thread);
    bool gone = !own && (WaitForSingleObject(thread, 0) == WAIT_OBJECT_0 ||
                         (owner && owner != GetCurrentProcessId()));
    bool known = !gone && GetThreadTimes(thread, &birth, &other, &other, &other);
    if (!own)
        CloseHandle(thread);
    return gone ? 0 : known ? ticks_of(birth) : BIRTH_UNKNOWN;
}

bool thread_is_gone(uint32_t tid)
{
    return thread_birth(tid) == 0;
}

/* Programs do not close handles that are not theirs, nor run out of them. */
bool run_aside(bool (*work)(void *argument), void *argument)
{
    return work(argument);
}

static HANDLE original_errors;
static BY_HANDLE_FILE_INFORMATION original_file;

/* Zeros unless it is a file on a disk. */
static BY_HANDLE_FILE_INFORMATION identify(HANDLE handle)
{
    BY_HANDLE_FILE_INFORMATION file = {};
    if (GetFileType(handle) == FILE_TYPE_DISK)
        GetFileInformationByHandle(handle, &file);
    return file;
}

void warn_prepare(void)
{
    original_errors = GetStdHandle(STD_ERROR_HANDLE);
    original_file = identify(original_errors);
}

void warn_once(const char *format, ...)
{
    static wchar_t wide[WARNING_ROOM];
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    BY_HANDLE_FILE_INFORMATION file = identify(errors); /* a closed handle's number is used again */
    if (!errors || errors != original_errors || file.nFileIndexLow != original_file.nFileIndexLow ||
        file.nFileIndexHigh != original_file.nFileIndexHigh)
        return;
    original_errors = nullptr;
    va_list arguments;
    va_start(arguments, format);
    struct text line = warning_line(format, arguments);
    va_end(arguments);
    DWORD done;
    int units = MultiByteToWideChar(CP_UTF8, 0, line.data, (int)line.length, wide, COUNT_OF(wide));
    if (!WriteConsoleW(errors, wide, (DWORD)units, &done, nullptr))
        WriteFile(errors, line.data, (DWORD)line.length, &done, nullptr);
}
