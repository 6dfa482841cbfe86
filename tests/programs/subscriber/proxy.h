/* Reaches the dispatcher that the environment names, as SYCL's runtime does. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>

#include "format/xpti_abi.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration. */
#define PROXY_DECLARE(result, name, parameters) result(*name) parameters;
static struct {
    XPTI_ENTRY_POINTS(PROXY_DECLARE)
} proxy;

static inline bool proxy_connect(void)
{
    if (proxy.xptiInitialize)
        return true;
    const char *path = getenv("XPTI_FRAMEWORK_DISPATCHER");
    void *dispatcher = path ? dlopen(path, RTLD_LAZY) : NULL;
    if (!dispatcher)
        return false;
#define PROXY_FIND(result, name, parameters) *(void **)&proxy.name = dlsym(dispatcher, #name);
    XPTI_ENTRY_POINTS(PROXY_FIND)
    proxy.xptiFrameworkInitialize();
    return true;
}

static inline uint8_t proxy_stream(const char *name)
{
    uint8_t stream = proxy.xptiRegisterStream(name);
    proxy.xptiInitialize(name, 0, 12, "0.12");
    return stream;
}

static inline struct xpti_event *proxy_event(const char *name, const char *file, uint32_t line, uint16_t type)
{
    struct xpti_payload payload = {name, NULL, file, line, 0, .flags = XPTI_HAS_NAME};
    payload.flags |= file ? XPTI_HAS_FILE | XPTI_HAS_LINE | XPTI_HAS_COLUMN : 0;
    return proxy.xptiMakeEvent(name, &payload, type, XPTI_ACTIVE, &(uint64_t){0});
}

static inline void proxy_describe(struct xpti_event *event, const char *key, const void *value, size_t size,
                                  uint8_t type)
{
    proxy.xptiAddMetadata(event, key, proxy.xptiRegisterObject(value, size, type));
}
