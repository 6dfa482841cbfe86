#include "cli/record_xpti.h"

#include <strings.h>

#include "base/put.h"
#include "cli/environment.h"
#include "host/host.h"

static const char *const dispatcher_names[] = {"system", "builtin", "off"};

const char *option_xpti(const char *text, void *dispatcher)
{
    for (enum xpti_dispatcher each = 0; each < COUNT_OF(dispatcher_names); each++)
        if (strcasecmp(text, dispatcher_names[each]) == 0) {
            *(enum xpti_dispatcher *)dispatcher = each;
            return nullptr;
        }
    return "system, builtin or off";
}

/* Returns the value that stands. */
static const char *set_unless_given(const char *variable, const char *value)
{
    const char *given = getenv(variable);
    if (given && *given)
        return given;
    setenv(variable, value, 1);
    return value;
}

/* The runtime finds a bare name in its own folder. */
static bool set_dispatcher(enum xpti_dispatcher dispatcher)
{
    static const char variable[] = "XPTI_FRAMEWORK_DISPATCHER";
    char *builtin = dispatcher == XPTI_BUILTIN ? find_library("ittprof/libxptifw.so") : nullptr;
    if (dispatcher == XPTI_BUILTIN && !builtin)
        return false;
    const char *chosen = set_unless_given(variable, builtin ? builtin : "libxptifw.so");
    if (builtin && strcmp(chosen, builtin) != 0)
        say("warning: --xpti builtin gives way to %s=%s", variable, chosen);
    free(builtin);
    return true;
}

/* The list cannot hold a path with a comma. A bare name finds the library where it is preloaded. */
static bool add_subscriber(void)
{
    char *path = find_library("libittprof.so");
    bool found = path;
    if (found)
        environment_add("XPTI_SUBSCRIBERS", ',', strchr(path, ',') ? "libittprof.so" : path, false);
    free(path);
    return found;
}

bool set_xpti(const struct xpti_settings *settings)
{
    char budget[NUMBER_ROOM];
    *put_unsigned(budget, settings->budget) = 0;
    setenv("ITTPROF_XPTI", dispatcher_names[settings->dispatcher], 1);
    setenv("ITTPROF_XPTI_DETAIL", settings->detail ? "1" : "0", 1);
    if (settings->budget)
        setenv("ITTPROF_XPTI_BUDGET", budget, 1);
    if (settings->dispatcher == XPTI_OFF)
        return true;
    set_unless_given("XPTI_TRACE_ENABLE", "1");
    if (settings->detail)
        environment_add("UR_ENABLE_LAYERS", ',', "UR_LAYER_TRACING", false);
    return set_dispatcher(settings->dispatcher) && add_subscriber();
}
