/* The stacks of a flame graph, cut down to a size.
 *
 * The lightest tasks and calls give way to a FOLDED frame under the nearest that stays. A folded stack keeps
 * its innermost function while there is room, so that self times stay right. No weight is dropped. */
#pragma once

#include "analysis/profile.h"

enum { FOLDED = 0 }; /* the item that stands for what was left out */

struct flame_source {
    const struct path *paths;
    size_t path_count;
    const uint32_t *task_items; /* for each label's index, its item in the flame */
    const struct stack_row *stacks;
    size_t stack_count;
    const struct context *context; /* that the stacks' nodes are of, or NULL if all are 0 */
};

struct flame {
    struct trie paths, calls; /* the items of the latter count `functions` from 1 */
    place_rows functions;     /* with their weights before folding */
    ARRAY(struct stack_row) stacks;
};

/* A name is paid for up to the limit, and a long one once more, for its short form. */
enum { FLAME_NAME_LIMIT = 600, FLAME_SHORT_NAME = 64 };

/* `size` is in bytes of JSON, near enough. Returns how many of them it takes. */
size_t flame_make(struct flame *flame, const struct flame_source *source, size_t size);
void flame_free(struct flame *flame);
