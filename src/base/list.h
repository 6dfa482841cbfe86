/* An intrusive doubly linked list. A zeroed list is empty. */
#pragma once

#include "base/base.h"

struct link {
    struct link *previous, *next;
};

struct list {
    struct link *first, *last;
    size_t count;
};

/* The body may remove the current link. */
#define LIST_EACH(each, list) \
    for (struct link *each = (list)->first, *next_; (each) && (next_ = (each)->next, true); (each) = next_)

static inline void list_append(struct list *list, struct link *link)
{
    *link = (struct link){.previous = list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
    list->count++;
}

static inline void list_remove(struct list *list, struct link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    list->count--;
}
