/* Each call that takes text. Built with UNICODE it uses the W forms, and otherwise the A forms with UTF-8;
 * both must log the same. With -DLEGACY it makes the calls of the oldest header, and with -DNEWER those
 * of 3.26. */
#ifdef LEGACY
#include <legacy/ittnotify.h>
#else
#define INTEL_ITTNOTIFY_API_PRIVATE
#include <ittnotify.h>
#endif

#define S __itt_string_handle_create
#define BEGIN(domain, name) __itt_task_begin(domain, __itt_null, __itt_null, S(name))

#ifdef UNICODE
#define T(text) L##text
#define UNITS(narrow, wide) (wide)
#else
#define T(text) text
#define UNITS(narrow, wide) (narrow)
#endif

static char *const object = (char *)0x1000;

#if defined(LEGACY)
int main(void)
{
    __itt_frame frame = __itt_frame_create(T("кадр"));
    __itt_frame_begin(frame);
    __itt_frame_end(frame);
    __itt_thr_name_set(T("нить!"), UNITS(8, 4));
    __itt_sync_set_name(object, T("тип"), T("замок"), 0);
    __itt_notify_sync_name(object, T("тип!"), UNITS(6, 3), T("засов!"), UNITS(10, 5), 0);
    return 0;
}
#elif defined(NEWER)
int main(void)
{
    __itt_domain *domain = __itt_domain_create(T("área"));
    __itt_string_handle *format = S(T("größe=%d"));
    __itt_counter counter = __itt_counter_create_v3(domain, T("счёт"), __itt_metadata_u64);
    __itt_context_metadata contexts[] = {{__itt_context_units, T("µs")},
                                         {__itt_context_max_val, &(unsigned long long){1ULL << 40}}};
    __itt_bind_context_metadata_to_counter(counter, 2, contexts);
    BEGIN(domain, T("任务"));
    __itt_formatted_metadata_add(domain, format, 7);
    __itt_task_end(domain);
    return 0;
}
#else
static void use_handles(__itt_domain *domain, __itt_string_handle *name, __itt_counter counter,
                        __itt_histogram *histogram)
{
    __itt_task_begin(domain, __itt_null, __itt_null, name);
    __itt_metadata_str_add(domain, __itt_null, name, T("é🚀 and more"), UNITS(6, 3));
    __itt_metadata_str_add_with_scope(domain, __itt_scope_global, name, T("všude"), (size_t)-1);
    __itt_task_end(domain);
    __itt_counter_inc(counter);
    __itt_counter_inc_v3(domain, name);
    __itt_histogram_submit(histogram, 1, NULL, &(unsigned){5});
    __itt_set_track(__itt_track_create(__itt_track_group_create(name, 0), name, 0));
    __itt_set_track(NULL);
}

int main(void)
{
    static __typeof__(*T("")) long_name[70001];
    for (int i = 0; i < 70000; i++)
        long_name[i] = 'y';

    /* These are made before the collector loads. */
    __itt_domain *domain = __itt_domain_create(T("área"));
    use_handles(domain, S(T("任务 🚀")), __itt_counter_create(T("früh"), T("área")),
                __itt_histogram_create(domain, T("côté"), __itt_metadata_u32, __itt_metadata_u32));
    __itt_domain *late = __itt_domain_create(T("ύστερα"));
    use_handles(late, S(T("任务 🚀")), __itt_counter_create_typed(T("spät"), T("ύστερα"), __itt_metadata_u64),
                __itt_histogram_create(late, T("après"), __itt_metadata_u32, __itt_metadata_u32));
    __itt_counter_inc(__itt_counter_create(T("früh"), T("área")));
    BEGIN(__itt_domain_create(T("área")), long_name);
    __itt_task_end(domain);

    __itt_thread_set_name(T("główny"));
    __itt_event_start(__itt_event_create(T("événement!"), UNITS(11, 9)));
    __itt_mark_type mark = __itt_mark_create(T("značka"));
    __itt_mark(mark, T("zdejší"));
    __itt_mark_global(mark, T("světová"));
    __itt_pt_region_create(T("région"));
    __itt_sync_create(object, T("тип"), T("замок"), 0);
    __itt_sync_rename(object, T("засов"));
    __itt_heap_allocate_end(__itt_heap_function_create(T("堆"), T("área")), (void **)&object, 8, 0);
    __itt_module_load(object, object + 64, T("C:\\模块.dll"));
    __itt_thread_set_name(NULL);
    return 0;
}
#endif
