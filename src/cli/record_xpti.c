#include "cli/record_xpti.h"

#include <strings.h>

const char *option_xpti(const char *text, void *dispatcher)
{
    static const char *const names[] = {"system", "builtin", "off"};
    for (enum xpti_dispatcher each = 0; each < COUNT_OF(names); each++)
        if (strcasecmp(text, names[each]) == 0)
            return *(enum xpti_dispatcher *)dispatcher = each, NULL;
    return "system, builtin or off";
}

bool set_xpti(const struct xpti_settings *settings, const char *command)
{
    (void)settings, (void)command;
    return true;
}
