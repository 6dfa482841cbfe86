/* Ways in which a process lives and ends on Windows. tests/test_windows.py states the right results. */
#include <errno.h>
#include <locale.h>
#include <wchar.h>
#include <windows.h>

#include "common.h"

static __itt_domain *app;

static HANDLE start(LPTHREAD_START_ROUTINE work, void *argument)
{
    HANDLE thread = CreateThread(NULL, 0, work, argument, 0, NULL);
    CHECK(thread);
    return thread;
}

static void join(HANDLE thread)
{
    CHECK(WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0 && CloseHandle(thread));
}

static void use_library(HMODULE library)
{
    CHECK(library);
    ((void (*)(void))(void *)GetProcAddress(library, "work"))();
}

static void *map_file(const char *path)
{
    HANDLE file = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                              OPEN_EXISTING, 0, NULL);
    void *view =
        MapViewOfFile(CreateFileMappingA(file, NULL, PAGE_READWRITE, 0, 0, NULL), FILE_MAP_WRITE, 0, 0, 0);
    CHECK(view);
    return view;
}

static void end(__itt_domain *d, char **arguments)
{
    tasks(d, "work", 100);
    BEGIN(d, "last");
    if (strcmp(arguments[0], "ExitProcess") == 0)
        ExitProcess(0);
    if (strcmp(arguments[0], "TerminateProcess") == 0)
        TerminateProcess(GetCurrentProcess(), 9);
    if (strcmp(arguments[0], "abort") == 0)
        abort();
    if (strcmp(arguments[0], "crash") == 0)
        *(volatile int *)8 = 0;
}

/* In JSON mode, a thread that does this is under the collector's lock much of the time. */
static DWORD WINAPI busy(void *started)
{
    for (unsigned long long i = 1;; i++) {
        __itt_task_begin_overlapped(app, __itt_id_make(&i, i), __itt_null, S("busy"));
        __itt_task_end_overlapped(app, __itt_id_make(&i, i));
        tasks(app, "pool", 1);
        if (i == 1)
            *(volatile long *)started = 1;
    }
    return 0;
}

static void start_busy(void)
{
    static volatile long started;
    started = 0;
    start(busy, (void *)&started);
    while (!started)
        Sleep(0);
}

static void exit_beside_threads(__itt_domain *d, char **arguments)
{
    tasks(d, "main", 10);
    for (int i = 0; i < 2; i++)
        start_busy();
}

static HANDLE stuck;

static LONG CALLBACK stay_stuck(EXCEPTION_POINTERS *fault)
{
    SetEvent(stuck);
    Sleep(INFINITE);
    return 0;
}

static DWORD WINAPI fault_in_a_call(void *unused)
{
    __itt_metadata_add(app, __itt_null, NULL, __itt_metadata_u64, 1, (void *)8);
    return 0;
}

/* Leaves a thread in the middle of a call: in JSON mode, under the collector's lock. */
static HANDLE start_stuck(void)
{
    stuck = CreateEventA(NULL, FALSE, FALSE, NULL);
    AddVectoredExceptionHandler(FALSE, stay_stuck);
    HANDLE thread = start(fault_in_a_call, NULL);
    CHECK(WaitForSingleObject(stuck, INFINITE) == WAIT_OBJECT_0);
    return thread;
}

/* Libraries go in the reverse order of loading, so one calls before the collector goes and one after. */
static void kill_threads(__itt_domain *d, char **arguments)
{
    CHECK(LoadLibraryA(arguments[0]));
    BEGIN(d, "outer");
    use_library(LoadLibraryA(arguments[1]));
    for (int i = 0; i < 5; i++) {
        HANDLE thread = start_stuck();
        CHECK(TerminateThread(thread, 0));
        join(thread);
        __itt_marker(d, __itt_null, S("survived"), __itt_scope_task);
    }
    __itt_task_end(d);
    start_stuck(); /* which the exit kills */
}

/* Counts, in a shared file, the tasks whose end has returned on each of two threads. */
static DWORD WINAPI count_tasks(void *progress)
{
    for (volatile long long *done = progress;; ++*done)
        tasks(app, (size_t)progress % 16 ? "second" : "first", 1);
    return 0;
}

static void until_killed(__itt_domain *d, char **arguments)
{
    long long *progress = map_file(arguments[0]);
    __itt_api_version(); /* the static part itself races when several threads connect it at once */
    start(count_tasks, progress + 1);
    count_tasks(progress);
}

static DWORD WINAPI idle(void *unused)
{
    return 0;
}

/* The collector is loaded by the library alone, and freed more often than it was loaded. */
static void reload(__itt_domain *d, char **arguments)
{
    for (int i = 0; i < 20; i++) {
        HMODULE library = LoadLibraryA(arguments[0]);
        use_library(library);
        join(start(idle, NULL));
        CHECK(FreeLibrary(library));
        for (int again = 0; again < 3; again++)
            FreeLibrary(GetModuleHandleA("libittnotify_refcol.dll"));
    }
}

/* Slow paths too must leave both as they were. */
static DWORD WINAPI keep_errors(void *unused)
{
    SetLastError(12345);
    errno = EDOM;
    for (int i = 0; i < 3000; i++) {
        wchar_t name[400] = {0};
        wmemset(name, L'é', 1 + i % 399);
        __itt_task_begin(app, __itt_null, __itt_null, __itt_string_handle_createW(name));
        __itt_metadata_add(app, __itt_null, NULL, __itt_metadata_double, 1, &(double){5e-324});
        __itt_task_begin_fn(app, __itt_null, __itt_null, (void *)keep_errors);
        __itt_task_end(app);
        __itt_task_end(app);
        CHECK(GetLastError() == 12345 && errno == EDOM);
    }
    return 0;
}

static void errors(__itt_domain *d, char **arguments)
{
    tasks(d, "first", 1); /* the static part's own loading changes the last error */
    join(start(keep_errors, NULL));
}

/* As a viewer or a virus scanner may. */
static void map_own_log(__itt_domain *d, char **arguments)
{
    WIN32_FIND_DATAA log;
    tasks(d, "work", 100);
    CHECK(SetCurrentDirectoryA(getenv("INTEL_LIBITTNOTIFY_LOG_DIR")));
    CHECK(FindFirstFileA("libittnotify_refcol_*", &log) != INVALID_HANDLE_VALUE);
    map_file(log.cFileName);
}

static void wait_between(__itt_domain *d, char **arguments)
{
    tasks(d, "before", 1000);
    CHECK(puts("ok") >= 0 && fflush(stdout) == 0 && getchar() == EOF);
    tasks(d, "after", 1000);
}

static void set_variables(__itt_domain *d, char **arguments)
{
    CHECK(SetEnvironmentVariableW(L"INTEL_LIBITTNOTIFY_LOG_DIR", L"журнал/..\\日志"));
    CHECK(SetEnvironmentVariableW(L"ITTPROF_DOMAINS", L"á*"));
    tasks(d, "hidden", 1);
    CHECK(SetCurrentDirectoryA("\\"));
    tasks(__itt_domain_createW(L"área"), "work", 10000);
    BEGIN(__itt_domain_createW(L"á half \xd83d pair"), "half");
}

static void functions(__itt_domain *d, char **arguments)
{
    HMODULE stripped = LoadLibraryA(arguments[0]);
    char *exported = (char *)(void *)GetProcAddress(stripped, "work");
    void *all[] = {(void *)idle, (void *)set_variables, exported, exported + 1, (void *)0x70000};
    for (int i = 0; i < 5; i++) {
        __itt_task_begin_fn(d, __itt_null, __itt_null, all[i]);
        __itt_task_end(d);
    }
    printf("%#x\n", (unsigned)(exported + 1 - (char *)stripped));
}

#ifdef NEWER
static void formats(__itt_domain *d, char **arguments)
{
    CHECK(setlocale(LC_ALL, "German") && *localeconv()->decimal_point == ',');
    BEGIN(d, "formats");
    /* The upper half of a long's place may hold anything. */
    __itt_formatted_metadata_add(d, S("%ld %lu %lld %zu"), 0x1ffffffffLL, 0x100000002LL, -(1LL << 40),
                                 (size_t)1 << 41);
    __itt_formatted_metadata_add(d, S("%I64u %lx %.1f %e"), 1ULL << 42, 0x1000000ffLL, 1.5, 1e5);
    __itt_formatted_metadata_add(d, S("%ls %S|"), L"é€🚀", L"𠜎");
    __itt_formatted_metadata_add(d, S("%Lf %s"), 1.5, "as MSVC passes it");
    __itt_counter_set_value(__itt_counter_create_typed("real", "app", __itt_metadata_double),
                            &(double){0.1 + 0.2});
    __itt_task_end(d);
}
#endif

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"end", end},
                                                {"exit_beside_threads", exit_beside_threads},
                                                {"kill_threads", kill_threads},
                                                {"until_killed", until_killed},
                                                {"reload", reload},
                                                {"errors", errors},
                                                {"map_own_log", map_own_log},
                                                {"wait_between", wait_between},
                                                {"set_variables", set_variables},
                                                {"functions", functions},
#ifdef NEWER
                                                {"formats", formats},
#endif
                                                {0}};
    app = __itt_domain_create("app");
    return run_scenario(scenarios, arguments);
}
