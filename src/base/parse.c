#include "base/parse.h"

#include "base/c_locale.h"
#include <strings.h>

struct unit {
    const char *name;
    uint64_t factor;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static const struct unit *find_unit(const char *name, const struct unit *units)
{
    locale_t ascii = c_locale();
    for (; units->name; units++) {
        size_t length = strlen(units->name);
        if (strncasecmp_l(name, units->name, length, ascii) == 0 && !*skip_blanks(name + length))
            return units;
    }
    return nullptr;
}

/* A decimal number and a unit, in integers so that 0.1s is exact. */
static bool parse_quantity(const char *text, const struct unit *units, uint64_t *value)
{
    uint64_t mantissa = 0, divisor = 1;
    int digits = 0;
    bool fraction = false;
    for (text = skip_blanks(text); is_digit(*text) || (*text == '.' && !fraction); text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        if (++digits > 19)
            return false;
        mantissa = mantissa * 10 + (uint64_t)(*text - '0');
        divisor *= fraction ? 10 : 1;
    }
    const struct unit *unit = find_unit(skip_blanks(text), units);
    if (!digits || !unit)
        return false;
    unsigned __int128 product = (unsigned __int128)mantissa * unit->factor / divisor;
    *value = (uint64_t)product;
    return product <= INT64_MAX;
}

bool parse_switch(const char *text, bool *value)
{
    static const struct unit words[] = {{"true", 1}, {"yes", 1}, {"on", 1}, {"y", 1}, {"false", 0},
                                        {"no", 0},   {"off", 0}, {"n", 0},  {"", 0},  {0}};
    text = skip_blanks(text);
    const struct unit *word = find_unit(text, words);
    text += *text == '-' || *text == '+';
    *value = word ? word->factor : is_digit(text[strspn(text, "0")]);
    return word || is_digit(*text);
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {{"", 1},
                                        {"b", 1},
                                        {"k", KIB},
                                        {"kib", KIB},
                                        {"kb", 1000},
                                        {"m", MIB},
                                        {"mib", MIB},
                                        {"mb", 1000000},
                                        {"g", GIB},
                                        {"gib", GIB},
                                        {"gb", 1000000000},
                                        {"t", KIB * GIB},
                                        {"tib", KIB * GIB},
                                        {"tb", 1000000000000},
                                        {0}};
    return parse_quantity(text, units, bytes);
}

bool parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {{"", SECOND},
                                        {"ns", 1},
                                        {"us", 1000},
                                        {"µs", 1000},
                                        {"μs", 1000},
                                        {"ms", MILLISECOND},
                                        {"s", SECOND},
                                        {"sec", SECOND},
                                        {"m", 60ULL * SECOND},
                                        {"min", 60ULL * SECOND},
                                        {"h", 3600ULL * SECOND},
                                        {0}};
    return parse_quantity(text, units, ns);
}

bool glob_matches(struct text glob, struct text name)
{
    size_t g = 0, n = 0, after_star = 0, retry = 0;
    while (n < name.length) {
        if (g < glob.length && glob.data[g] == '*') {
            after_star = ++g;
            retry = n;
        } else if (g < glob.length && (glob.data[g] == '?' || glob.data[g] == name.data[n])) {
            n++;
            while (glob.data[g] == '?' && n < name.length && (name.data[n] & 0xc0) == 0x80)
                n++;
            g++;
        } else if (after_star) {
            g = after_star;
            n = ++retry;
        } else {
            return false;
        }
    }
    while (g < glob.length && glob.data[g] == '*')
        g++;
    return g == glob.length;
}

bool globs_choose(const char *globs, struct text name)
{
    bool chosen = false, only_exclusions = true;
    for (const char *at = globs;; at++) {
        at = skip_blanks(at);
        bool excludes = *at == '!';
        at += excludes;
        struct text glob = {at, strcspn(at, ",")};
        at += glob.length;
        while (glob.length && glob.data[glob.length - 1] == ' ')
            glob.length--;
        bool matches = glob_matches(glob, name);
        if (matches && excludes)
            return false;
        chosen |= matches;
        only_exclusions &= excludes;
        if (!*at)
            return chosen || only_exclusions;
    }
}
