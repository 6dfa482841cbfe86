/* Lists the slots of the static part as "name bound", and holds our layouts against its private header. */
#include <ittnotify_config.h>
#include <stdbool.h>
#include <stdio.h>
#undef TEXT

#include "sources/itt/abi.h"

#define AT(ours, our_field, theirs, their_field) \
    _Static_assert(offsetof(struct ours, our_field) == offsetof(theirs, their_field), #ours "." #our_field)

_Static_assert(sizeof(native_mutex) == sizeof(CRITICAL_SECTION), "mutex");
_Static_assert(sizeof(struct itt_slot) == sizeof(__itt_api_info), "slot");
AT(itt_part, build, __itt_global, version_build);
AT(itt_part, slots, __itt_global, api_list_ptr);
AT(itt_part, domains, __itt_global, domain_list);
AT(itt_part, strings, __itt_global, string_list);
AT(itt_part, counters, __itt_global, counter_list);
AT(itt_part, histograms, __itt_global, histogram_list);
AT(itt_domain, wide_name, __itt_domain, nameW);
AT(itt_domain, id, __itt_domain, extra1);
AT(itt_string, wide_text, __itt_string_handle, strW);
AT(itt_string, counter, __itt_string_handle, extra2);
AT(itt_counter, wide_domain, __itt_counter_info_t, domainW);
AT(itt_counter, type, __itt_counter_info_t, type);
AT(itt_counter, counter, __itt_counter_info_t, extra2);
AT(itt_counter, next, __itt_counter_info_t, next);
AT(itt_histogram, wide_name, __itt_histogram, nameW);
AT(itt_histogram, next, __itt_histogram, next);
AT(itt_clock, next, __itt_clock_domain, next);
AT(itt_track, id, __itt_track, extra1);
AT(itt_section, file_offset, __itt_section_info, file_offset);
AT(itt_module, section_count, __itt_module_object, section_number);
#ifdef NEWER
AT(itt_early_context, wide_text, __itt_counter_metadata, str_valueW);
AT(itt_early_context, next, __itt_counter_metadata, next);
#endif

extern struct itt_part __itt__ittapi_global; /* NOLINT(bugprone-reserved-identifier) */

int main(void)
{
    __itt_thread_set_nameA("main");
    for (const struct itt_slot *slot = __itt__ittapi_global.slots; slot->name; slot++)
        printf("%s %d\n", slot->name, *slot->function != slot->fallback);
    return 0;
}
