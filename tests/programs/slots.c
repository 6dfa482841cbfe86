/* Lists the slots of the real static part as "name group bound", and holds our layouts against its headers.
 */
#include <jitprofiling.h>

#include "common.h"
#include "sources/itt/abi.h"
#include "sources/jit/abi.h"

#define SAME(ours, our_field, theirs, their_field)                                                  \
    _Static_assert(offsetof(struct ours, our_field) == offsetof(theirs, their_field) &&             \
                       sizeof(((struct ours *)0)->our_field) == sizeof(((theirs *)0)->their_field), \
                   #ours "." #our_field)
#define SAME_SIZE(ours, theirs) _Static_assert(sizeof(struct ours) == sizeof(theirs), #ours)
#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)

SAME_SIZE(id, __itt_id);
SAME(itt_domain, flags, __itt_domain, flags);
SAME(itt_domain, name, __itt_domain, nameA);
SAME(itt_domain, id, __itt_domain, extra1);
SAME(itt_domain, next, __itt_domain, next);
SAME(itt_string, id, __itt_string_handle, extra1);
SAME(itt_string, counter, __itt_string_handle, extra2);
SAME(itt_string, next, __itt_string_handle, next);
SAME(itt_histogram, y_type, __itt_histogram, y_type);
SAME(itt_histogram, id, __itt_histogram, extra1);
SAME(itt_histogram, next, __itt_histogram, next);
SAME_SIZE(itt_context, __itt_context_metadata);
SAME(itt_early_context, text, __itt_counter_metadata, str_valueA);
SAME(itt_early_context, number, __itt_counter_metadata, value);
SAME(itt_early_context, next, __itt_counter_metadata, next);
SAME(itt_clock_info, base, __itt_clock_info, clock_base);
SAME(itt_clock, next, __itt_clock_domain, next);
SAME_SIZE(itt_track_group, __itt_track_group);
SAME(itt_track, id, __itt_track, extra1);
SAME(itt_section, start, __itt_section_info, start_addr);
SAME(itt_section, file_offset, __itt_section_info, file_offset);
SAME(itt_module, bytes, __itt_module_object, module_buffer);
SAME(itt_module, section_count, __itt_module_object, section_number);
SAME(jit_load, method.lines, iJIT_Method_Load, line_number_table);
SAME(jit_load, source_file, iJIT_Method_Load, source_file_name);
SAME(jit_load_v2, module, iJIT_Method_Load_V2, module_name);
SAME(jit_load_v2, module, iJIT_Method_Load_V3, module_name);
SAME(jit_load_v2, method.parent, iJIT_Method_Inline_Load, parent_method_id);
SAME(jit_load_v2, source_file, iJIT_Method_Inline_Load, source_file_name);
SAME(jit_update, content, iJIT_Method_Update, type);
SAME_VALUE(JIT_UPDATE_V2, iJVM_EVENT_TYPE_METHOD_UPDATE_V2);
SAME_VALUE(JIT_LOAD_V3, iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3);
SAME_VALUE(VALUE_DOUBLE, __itt_metadata_double);
SAME_VALUE(SCOPE_TASK, __itt_scope_task);
SAME_VALUE(RELATION_CHILD_OF, __itt_relation_is_child_of);
SAME_VALUE(CONTEXT_LAST_TEXT, __itt_context_pci_addrW);
SAME_VALUE(CONTEXT_LAST, __itt_context_cpu_cycles_flag);
SAME_VALUE(SYNC_BARRIER, __itt_attr_barrier);
SAME_VALUE(ITT_SCOPE_HOST, __itt_collection_scope_host);

extern struct itt_part __itt__ittapi_global; /* NOLINT(bugprone-reserved-identifier) */

/* No header has the part's own layout, so it is checked by what the part puts where. */
int main(void)
{
    const struct itt_part *part = &__itt__ittapi_global;
    __itt_domain *domain = __itt_domain_create("app");
    __itt_counter counter = __itt_counter_create_typed("c", "d", __itt_metadata_float);
    __itt_bind_context_metadata_to_counter(counter, 1, &(__itt_context_metadata){__itt_context_units, "u"});
    void *string = S("s"),
         *histogram = __itt_histogram_create(domain, "h", __itt_metadata_u64, __itt_metadata_u64);
    CHECK(part->domains == (void *)domain && part->strings == string && part->histograms == histogram);
    CHECK(part->counters == (void *)counter && part->contexts->counter == part->counters);
    CHECK(strcmp(part->counters->domain, "d") == 0 && part->counters->type == VALUE_FLOAT);
    CHECK(!part->counters->counter && !part->counters->next);
    CHECK(__itt_api_version());
    for (const struct itt_slot *slot = part->slots; slot->name; slot++)
        printf("%s %d %d\n", slot->name, slot->group, *slot->function != slot->fallback);
    return 0;
}
