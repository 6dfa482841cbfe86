#include "cli/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

enum { LONGEST_WORD = 32, SHORTEST_PART = 3 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest insertions, deletions, changes and swaps of neighbours that make one word the other. */
static size_t edit_distance(struct text a, struct text b)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.length; i++)
        for (size_t j = 0; j <= b.length; j++) {
            size_t least = i + j;
            if (i && j)
                least = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                            cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.data[i - 1], b.data[j - 2]) &&
                same_letter(a.data[i - 2], b.data[j - 1]))
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    return cost[a.length][b.length];
}

void suggestion_offer(struct suggestion *suggestion, struct text word)
{
    struct text typed = suggestion->typed;
    if (MAX(typed.length, word.length) > LONGEST_WORD)
        return;
    size_t distance = edit_distance(typed, word), shorter = MIN(typed.length, word.length);
    bool is_part = shorter >= SHORTEST_PART && (memmem(word.data, word.length, typed.data, typed.length) ||
                                                strncasecmp(word.data, typed.data, shorter) == 0);
    if ((is_part || 3 * distance <= MAX(typed.length, word.length)) &&
        (!suggestion->best.length || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}

const char *suggestion_hint(const struct suggestion *suggestion, const char *prefix)
{
    static char hint[LONGEST_WORD + 32];
    if (!suggestion->best.length)
        return "";
    snprintf(hint, sizeof hint, " (did you mean %s%.*s?)", prefix, (int)suggestion->best.length,
             suggestion->best.data);
    return hint;
}
