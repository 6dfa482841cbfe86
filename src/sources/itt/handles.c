/* Domains and string handles. A name is one object, whichever static part made its handle. */
#include "base/parse.h"
#include "sources/itt/itt.h"

static_assert(sizeof(struct itt_domain) <= NAME_HANDLE_SIZE, "a handle lives in its name");

static void set_up_domain(struct name *name, const void *)
{
    const char *globs = process_variable("ITTPROF_DOMAINS");
    bool on = !globs || !*globs || globs_choose(globs, name->text);
    *(struct itt_domain *)name->handle =
        (struct itt_domain){.flags = on, .name = name->text.data, .id = on ? (int)name->id : DOMAIN_OFF};
}

static void set_up_string(struct name *name, const void *)
{
    *(struct itt_string *)name->handle = (struct itt_string){.text = name->text.data, .id = (int)name->id};
}

static void *handle_of(struct name *name)
{
    return name ? name->handle : nullptr;
}

struct itt_domain *own_domain(struct text name)
{
    return handle_of(names_add(NAME_DOMAIN, name, set_up_domain, nullptr));
}

struct itt_string *own_string(struct text text)
{
    return handle_of(names_add(NAME_STRING, text, set_up_string, nullptr));
}

uint32_t intern_string(const char *text)
{
    const struct itt_string *own = text ? own_string(text_of(text)) : nullptr;
    return own ? (uint32_t)own->id : 0;
}

void *own_object(struct object_key key, name_setup *setup, const void *argument, bool *created)
{
    struct text text = {(const char *)&key, sizeof key};
    struct name *known = names_find(NAME_OBJECT, text);
    if (created)
        *created = !known;
    locals.unproven = false;
    return handle_of(known ? known : names_add(NAME_OBJECT, text, setup, argument));
}

uint32_t adopt_domain(const struct itt_domain *domain, const char *function)
{
    if (!domain) {
        log_odd_call(function, INCORRECT_CALL);
        return 0;
    }
    struct itt_domain *theirs = (struct itt_domain *)domain;
    const struct itt_domain *own =
        LOAD(domain->id, RELAXED) ? domain : own_domain(text_of(domain_name(domain)));
    int id = own ? LOAD(own->id, RELAXED) : 0;
    if (id == DOMAIN_OFF) {
        STORE(theirs->flags, 0, RELAXED); /* again, if the program has switched it on */
        locals.unproven = false;
    }
    STORE(theirs->id, id, RELEASE); /* whoever reads the id finds its name */
    return (uint32_t)MAX(id, 0);
}

uint32_t adopt_string(struct itt_string *string)
{
    if (!string) {
        emit_tally(TALLY_ODD);
        return 0;
    }
    const char *text = string_text(string);
    uint32_t id = intern_string(text ? text : "");
    STORE(string->id, (int)id, RELEASE);
    return id;
}

struct itt_domain *itt_domain_create(const char *name)
{
    /* Older static parts test a domain's flags without testing the pointer. */
    static struct itt_domain nothing = {.name = "", .id = DOMAIN_OFF};
    struct name *known = name ? names_find(NAME_DOMAIN, text_of(name)) : nullptr;
    struct itt_domain *domain = known ? handle_of(known) : name ? own_domain(text_of(name)) : nullptr;
    if (!domain) {
        ODD_CALL("Cannot create domain object");
        return &nothing;
    }
    LOG_FUNC_CALL_INFO("name=%s (%s)", name, known ? "domain already exists" : "created new domain");
    return domain;
}

struct itt_string *itt_string_handle_create(const char *name)
{
    struct name *known = name ? names_find(NAME_STRING, text_of(name)) : nullptr;
    struct itt_string *string = known ? handle_of(known) : name ? own_string(text_of(name)) : nullptr;
    if (!string)
        ODD_CALL("Cannot create string handle object");
    else
        LOG_FUNC_CALL_INFO("name=%s (%s)", name,
                           known ? "string handle already exists" : "created new string handle");
    return string;
}

const char *itt_api_version(void)
{
    locals.unproven = false;
    return "ittprof " ITTPROF_VERSION;
}
