#pragma once

#include "base/list.h"

/* Makes a list whole again after a change that was cut short, from the forward links, which are always sound.
 */
static inline void list_mend(struct list *list)
{
    struct list whole = {.first = list->first};
    for (struct link *link = list->first; link; link = link->next) {
        link->previous = whole.last;
        whole.last = link;
        whole.count++;
    }
    *list = whole;
}
