/* Values as people type them, in options and in environment variables. */
#pragma once

#include "base/base.h"

/* 1, true, yes, on and their opposites, in any case. Any other whole number is true unless it is zero. */
bool parse_switch(const char *text, bool *value);
/* 4096, 10MB, 1.5 GiB, 64k. kB, MB, GB and TB are powers of 1000, and the other units powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes);
/* 1.5s, 20ms, 3us, 2min, 1h. A bare number is seconds. */
bool parse_duration(const char *text, uint64_t *ns);

/* Whether `name` matches `glob`, where * is any run of bytes and ? any one character. All else is literal,
 * since names such as `operator[]` are common. */
bool glob_matches(struct text glob, struct text name);
/* Whether `name` is chosen by a comma-separated list of globs. One that starts with ! excludes. */
bool globs_choose(const char *globs, struct text name);
