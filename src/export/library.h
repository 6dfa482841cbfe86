/* Libraries that only one format needs are loaded when it is asked for, so that no other command starts
 * slower, or fails on a machine without them. */
#pragma once

#include "host/output.h"

/* For a list `LIST(X)` of a library's functions: LIST(LIBRARY_POINTER) makes the members of a struct, and
 * LIST(LIBRARY_NAME) the names that library_load() fills it from. */
#define LIBRARY_POINTER(function) typeof(function) *function; /* NOLINT(bugprone-macro-parentheses) */
#define LIBRARY_NAME(function) #function "\0"

/* A failure is the output's. */
bool library_load(struct output *output, const char *file, const char *names, void *pointers);
