#include "reader/demangle.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI's demangler. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

static const char hex_digits[] = "0123456789abcdef";

/* Rust's names read as C++ ones whose last part is a hash, which differs between builds. */
static char *find_rust_hash(char *name)
{
    enum { MARK = sizeof "::h" - 1, DIGITS = 16 };
    size_t length = strlen(name);
    char *hash = length > MARK + DIGITS ? name + length - DIGITS - MARK : nullptr;
    return hash && strncmp(hash, "::h", MARK) == 0 && strspn(hash + MARK, hex_digits) == DIGITS ? hash
                                                                                                : nullptr;
}

/* The character that an escape such as $LT$ or $u7b$ stands for, or 0. */
static char rust_escape(const char *at)
{
    static const char *const escapes[] = {"@$SP$", "*$BP$", "&$RF$", "<$LT$",
                                          ">$GT$", "($LP$", ")$RP$", ",$C$"};
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        if (strncmp(at, escapes[i] + 1, strlen(escapes[i] + 1)) == 0)
            return escapes[i][0];
    bool is_ascii = at[1] == 'u' && strspn(at + 2, hex_digits) == 2 && at[2] < '8' && at[4] == '$';
    return (char)(is_ascii ? strtol(at + 2, nullptr, 16) : 0);
}

static void unescape_rust(char *name)
{
    char *to = name;
    for (const char *at = name; *at; at++) {
        char escaped = (char)(*at == '$' ? rust_escape(at) : 0);
        if (escaped) {
            at = strchr(at + 1, '$');
            *to++ = escaped;
        } else if (at[0] == '.' && at[1] == '.') {
            to = mempcpy(to, "::", 2);
            at++;
        } else if (at[0] != '_' || at[1] != '$' || (to > name && to[-1] != ':')) {
            *to++ = *at; /* but not the underscore before a part that starts with an escape */
        }
    }
    *to = 0;
}

const struct text *demangled(struct pool *pool, const char *symbol)
{
    char *plain = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr;
    char *hash = plain ? find_rust_hash(plain) : nullptr;
    if (hash) {
        *hash = 0;
        unescape_rust(plain);
    }
    const struct text *name = pool_intern(pool, text_of(plain ? plain : symbol));
    free(plain);
    return name;
}
