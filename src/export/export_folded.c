/* One line for each stack: its tasks, its frames from the root, and its weight. */
#include "export/export.h"
#include "export/stacks.h"

static void take_sample(void *context, const struct sample *sample, const struct track *)
{
    stacks_add_chosen(context, 0, sample);
}

static void write_name(struct output *output, struct text name, struct text after)
{
    char *at = output_reserve(output, name.length + after.length);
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
    long double size = __builtin_fabsl(weight);
    for (; decimals && size >= 1; decimals--)
        size /= 10;
    for (; real && size < 0.1L && decimals < MOST_DECIMALS; decimals++)
        size *= 10;
    char *digits = format_string("%.*Lf", decimals, weight), *end = digits + strlen(digits);
    while (decimals && end[-1] == '0')
        end--;
    output_format(output, "%.*s\n", (int)(end - digits) - (end[-1] == '.'), digits);
    free(digits);
}

static void write_stack(struct output *output, struct stacks *stacks, const struct sampled_stack *stack)
{
    const index_list *list = stacks_tasks(stacks, stack->key.path);
    for (size_t i = list->count; i--;) {
        const struct label *label = stacks->recording->paths.items[list->items[i]].label;
        output_text(output, TEXT("["));
        write_name(output, *label->domain, TEXT("] "));
        write_name(output, *label->name, TEXT(";"));
    }
    list = stacks_frames(stacks, stack->node);
    for (size_t i = list->count; i--;)
        write_name(output, *stacks->context.places.items[list->items[i]].function, i ? TEXT(";") : TEXT(" "));
    write_weight(output, stack->weight, stack->key.metric->real);
}

void export_folded(struct recording *recording, const struct filter *filter, struct output *output)
{
    struct stacks stacks;
    stacks_start(&stacks, recording, filter);
    recording_read(recording, filter, &(struct visitor){&stacks, .sample = take_sample});
    stacks_finish(&stacks, false);
    stacks_merge(&stacks);
    ARRAY_EACH (stack, stacks.all)
        if (stack->weight != 0 && !output->error)
            write_stack(output, &stacks, stack);
    if (!stacks.all.count)
        recording_problem(recording, "there are no samples to write");
    stacks_free(&stacks);
}
