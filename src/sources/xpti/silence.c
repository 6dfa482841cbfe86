/* Says why a SYCL runtime that was loaded sent nothing. The runtime itself never does. */
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/parse.h"
#include "os/file.h"
#include "sources/xpti/xpti.h"

struct loaded {
    const char *runtime; /* its path, or NULL */
    bool has_dispatcher;
};

static int take_module(struct dl_phdr_info *module, size_t, void *context)
{
    struct loaded *loaded = context;
    struct text path = text_of(module->dlpi_name);
    if (globs_choose("*/libsycl.so*,*/libsycl-preview.so*", path))
        loaded->runtime = module->dlpi_name;
    loaded->has_dispatcher |= glob_matches(TEXT("*/libxptifw.so"), path);
    return 0;
}

/* A bare name is found beside the runtime, which has its own folder in its search path. */
static bool dispatcher_exists(const char *name, const char *runtime)
{
    static char path[PATH_MAX];
    int folder = strchr(name, '/') ? 0 : (int)(strrchr(runtime, '/') + 1 - runtime);
    return path_format(path, "%.*s%s", folder, runtime, name) && access(path, R_OK) == 0;
}

static void explain(const struct loaded *loaded)
{
    const char *enable = getenv("XPTI_TRACE_ENABLE"), *name = getenv("XPTI_FRAMEWORK_DISPATCHER");
    const char *subject = "",
               *why = "the program did not use it, or it was built without XPTI, or it needs a newer "
                      "dispatcher than the one in XPTI_FRAMEWORK_DISPATCHER";
    if (xpti_is_off()) {
        why = "of --xpti off";
    } else if (enable && *enable && strcmp(enable, "1") != 0 && strcmp(enable, "true") != 0) {
        why = "XPTI_TRACE_ENABLE is neither 1 nor true";
    } else if (!xpti_lists_subscriber(false)) {
        why = "XPTI_SUBSCRIBERS does not list libittprof.so";
    } else if (!name || !*name) {
        why = "XPTI_FRAMEWORK_DISPATCHER is not set";
    } else if (!loaded->has_dispatcher && !dispatcher_exists(name, loaded->runtime)) {
        subject = name;
        why = ", the XPTI dispatcher, was not found; --xpti builtin brings one";
    } else if (dispatcher.register_stream && getenv("ITTPROF_DOMAINS")) {
        why = "--domains leaves its streams out, or the program did not use it";
    }
    xpti_problem(nullptr, "a SYCL runtime was loaded and sent nothing, because %s%s", subject, why);
}

/* Only in the first image: in a forked child, the loader's lock may be held by a thread that is not there. */
__attribute__((destructor)) static void unload(void)
{
    struct loaded loaded = {};
    if (LOAD(xpti_was_heard, RELAXED) || !image_has_started() || LOAD(*image_number, RELAXED) != 1)
        return;
    int error = errno;
    dl_iterate_phdr(take_module, &loaded);
    if (loaded.runtime)
        explain(&loaded);
    errno = error;
}
