/* The variables that `record` hands to its command. */
#pragma once

#include "base/base.h"

/* The absolute path of one of ours, given from `lib`, or NULL. The caller frees it. */
char *find_library(const char *library);
/* Joins the variable's value and `item` with the separator, unless it has the item already. */
void environment_add(const char *variable, char separator, const char *item, bool in_front);
