/* Methods that a JIT compiles. Each is recorded with its time, since addresses get reused. */
#include "sources/jit/jit.h"

#include "sources/itt/itt.h"
#include "sources/jit/abi.h"

static void emit_method(enum record_type type, const struct jit_method *method, const char *source,
                        const char *module)
{
    EMIT((uint8_t)type, .value = method->id, .variant = type == REC_JIT_INLINE ? method->parent : 0,
         .address = (uintptr_t)method->address, .size = method->size, .data = text_of(method->name),
         .name = intern_string(source), .label = intern_string(module),
         .more = {(const char *)method->lines,
                  method->lines ? method->line_count * sizeof *method->lines : 0});
}

int ittprof_jit_notify(int event, const void *data)
{
    const struct jit_method *method = data;
    const struct jit_load_v2 *load = data;
    const struct jit_update *update = data;
    switch (data || event == JIT_SHUTDOWN ? event : 0) {
    case JIT_LOAD:
        emit_method(REC_JIT_LOAD, method, ((const struct jit_load *)data)->source_file, nullptr);
        return 1;
    case JIT_LOAD_V2:
    case JIT_LOAD_V3:
        emit_method(REC_JIT_LOAD, method, load->source_file, load->module);
        return 1;
    case JIT_INLINE:
        emit_method(REC_JIT_INLINE, method, load->source_file, nullptr);
        return 1;
    case JIT_UPDATE:
        EMIT(REC_JIT_UPDATE, .value = method->id, .address = (uintptr_t)method->address,
             .size = method->size);
        return 1;
    case JIT_UPDATE_V2:
        EMIT(REC_JIT_UPDATE, .address = (uintptr_t)update->address, .size = update->size,
             .variant = (unsigned)update->content);
        return 1;
    case JIT_UNLOAD: /* callers pass a pointer to the id alone */
        EMIT(REC_JIT_UNLOAD, .value = *(const unsigned *)data);
        return 1;
    case JIT_SHUTDOWN:
        EMIT(REC_JIT_SHUTDOWN);
        return 1;
    default:
        emit_tally(TALLY_ODD);
        return 0;
    }
}
