/* Which chunks outside a --from and --to window can be skipped without changing what is read inside it. */
#pragma once

#include "reader/replay.h"

/* Sets each chunk's `use`, as far as the chunks' headers tell. */
void window_mark(struct replay *replay);
/* Whether all of a chunk, the thread's next, is needed after all, for what the thread has open. `time` is
 * that of the thread's last call. */
bool window_needs(const struct replay *replay, const struct stack *thread,
                  const struct located_chunk *located, int64_t time);
