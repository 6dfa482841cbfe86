/* One line for each stack: its tasks, its frames from the root, and its weight. */
#include <stdio.h>

#include "analysis/profile.h"
#include "export/export.h"

typedef ARRAY(uint32_t) indexes;

static void take_sample(void *context, const struct sample *sample, const struct track *track)
{
    (void)track;
    profile_take(context, sample);
}

static void write_name(struct output *output, struct text name, struct text after)
{
    char *at = out_reserve(&output->out, name.length + after.length);
    if (!at)
        return;
    for (size_t i = 0; i < name.length; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        bool wide_control = byte == 0xc2 && i + 1 < name.length && (name.data[i + 1] & 0xe0) == 0x80;
        *at++ = (char)(byte == ';' ? ':' : byte < ' ' || byte == 0x7f || wide_control ? ' ' : byte);
        i += wide_control;
    }
    output->out.at = put_bytes(at, after.data, after.length);
}

/* Readers take digits and a point, and no exponent. */
static void write_weight(struct output *output, long double weight, bool real)
{
    enum { DIGITS = 15, MOST_DECIMALS = 340 };
    int decimals = real ? DIGITS : 0;
    for (long double size = __builtin_fabsl(weight); decimals && size >= 1; size /= 10)
        decimals--;
    for (long double size = __builtin_fabsl(weight); real && size < 0.1L && decimals < MOST_DECIMALS;
         size *= 10)
        decimals++;
    char *digits = format_string("%.*Lf", decimals, weight), *end = digits + strlen(digits);
    while (decimals && end[-1] == '0')
        end--;
    output_format(output, "%.*s\n", (int)(end - digits) - (end[-1] == '.'), digits);
    free(digits);
}

static void write_tasks(struct output *output, const struct recording *recording, uint32_t path,
                        indexes *chain)
{
    for (; path; path = recording->paths.items[path].parent)
        *ARRAY_ADD(*chain) = path;
    while (chain->count) {
        const struct label *label = recording->paths.items[chain->items[--chain->count]].label;
        output_text(output, TEXT("["));
        write_name(output, *label->domain, TEXT("] "));
        write_name(output, *label->name, TEXT(";"));
    }
}

static void write_frames(struct output *output, const struct context *context, uint32_t node, indexes *chain)
{
    for (const struct trie_node *nodes = context->tree.paths.nodes.items; node; node = nodes[node].parent)
        *ARRAY_ADD(*chain) = nodes[node].item;
    while (chain->count) {
        const struct place *place = &context->places.items[chain->items[--chain->count]];
        write_name(output, *place->function, chain->count ? TEXT(";") : TEXT(" "));
    }
}

static void write_stacks(struct output *output, const struct profile *profile)
{
    struct context context;
    indexes chain = {0};
    context_make(&context, profile, false);
    ARRAY_EACH (stack, context.stacks) {
        if (stack->weight == 0 || output->error)
            continue;
        write_tasks(output, profile->recording, stack->key.path, &chain);
        write_frames(output, &context, stack->key.node, &chain);
        write_weight(output, stack->weight, profile->metric->real);
    }
    if (!context.stacks.count)
        recording_problem(profile->recording, "there are no samples to write");
    free(chain.items);
    context_free(&context);
}

void export_folded(struct recording *recording, const struct filter *filter, struct output *output)
{
    struct profile profile;
    profile_start(&profile, recording, filter);
    recording_read(recording, filter, &(struct visitor){&profile, .sample = take_sample});
    profile_finish(&profile);
    write_stacks(output, &profile);
    profile_free(&profile);
}
