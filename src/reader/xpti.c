#include "reader/xpti.h"

#include "format/items.h"
#include "reader/tasks.h"

static int64_t stop_time(const struct replay *replay)
{
    return replay->xpti_stop ? timeline_time(&replay->timeline, replay->xpti_stop) : INT64_MAX;
}

void xpti_cut(struct replay *replay, struct stack *stack, int64_t time)
{
    for (struct span *span; stack->cuttable && time >= stop_time(replay) && (span = stack_top(stack)) &&
                            span->has_ids && span->id.d3 == XPTI_ID_TAG;
         stack->cuttable--) {
        span->unfinished = true;
        stack_pop(replay, stack, MAX(stop_time(replay), stack->previous_time), false);
        span->unfinished = false;
    }
    stack->previous_time = time;
}

bool xpti_take(struct replay *replay, struct stack *stack, struct event *event, int64_t time)
{
    if (unlikely(stack->cuttable) && event->type != REC_KERNEL)
        xpti_cut(replay, stack, time);
    if (event->type < REC_XPTI_TASK || event->type > REC_XPTI_END)
        return true;
    bool ends = event->type == REC_XPTI_END;
    if (event->domain < replay->overlapping.count && replay->overlapping.items[event->domain])
        event->type = ends ? REC_XPTI_CLOSE : REC_XPTI_OPEN;
    else if (time >= stop_time(replay))
        return false;
    else if (replay->xpti_stop)
        stack->cuttable = ends ? stack->cuttable - !!stack->cuttable : stack->cuttable + 1;
    return true;
}

void xpti_describe(const struct replay *replay, struct span *span, const struct event *event)
{
    struct item item;
    if (!replay->attributes || !(event_info(event)->flags & IS_DESCRIBED))
        return;
    for (struct text items = event->more; item_next(&items, &item);) {
        struct event value = {.variant = item.type,
                              .data = {(const char *)&item.value, value_size(item.type)}};
        if (item.type == VALUE_TEXT)
            value.data = *string_text(replay, item.value);
        attributes_set(&span->attributes, &(struct entry){&value, .name = string_text(replay, item.key)});
    }
}

static struct text rest_of(struct text text, size_t from)
{
    return (struct text){text.data + from, text.length - from};
}

/* The first place from `from` on where `mark` starts outside all brackets, or the text's length. */
static size_t find_outside(struct text text, size_t from, struct text mark)
{
    for (size_t depth = 0; from < text.length; from++) {
        char at = text.data[from];
        if (!depth && text_starts_with(rest_of(text, from), mark))
            break;
        depth +=
            (size_t)(at == '<' || at == '(' || at == '{') - (depth && (at == '>' || at == ')' || at == '}'));
    }
    return from;
}

/* A kernel whose range was rounded up is the last argument of one of these templates. */
static struct text unwrapped(struct text name)
{
    const char *open = memchr(name.data, '<', name.length);
    if (!open || name.data[name.length - 1] != '>' ||
        !(text_starts_with(name, TEXT("sycl::_V1::detail::__pf_kernel_wrapper<")) ||
          text_starts_with(name, TEXT("sycl::_V1::detail::RoundedRangeKernel"))))
        return name;
    name = (struct text){open + 1, name.length - (size_t)(open - name.data) - 2};
    for (size_t comma; (comma = find_outside(name, 0, TEXT(", "))) < name.length;)
        name = rest_of(name, comma + 2);
    name.length -= name.length && name.data[name.length - 1] == ' ';
    return name;
}

/* "main::{lambda(handler&)#1}::operator()(handler&) const::Init" is "Init". A kernel without a name is called
 * after the outermost function that it is in. */
const struct text *xpti_short_name(struct pool *pool, struct text name)
{
    const struct text prefix = TEXT("typeinfo name for ");
    if (!text_starts_with(name, prefix))
        return pool_intern(pool, name);
    name = unwrapped(rest_of(name, prefix.length));
    size_t local = 0, function_length = 0;
    for (size_t start = 0, end; (end = find_outside(name, start, TEXT("::"))) < name.length;
         start = end + 2) {
        struct text scope = {name.data + start, end - start};
        size_t arguments = find_outside(scope, 0, TEXT("("));
        if (arguments < scope.length || text_equal(scope, TEXT("main"))) {
            function_length = local ? function_length : start + arguments;
            local = end + 2;
        }
    }
    if (function_length && text_starts_with(rest_of(name, local), TEXT("{lambda")))
        return pool_format(pool, "lambda in %.*s", (int)function_length, name.data);
    return pool_intern(pool, rest_of(name, local));
}
