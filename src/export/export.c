#include "export/export.h"

const struct format formats[] = {
    {"json", ".json", "Trace Event JSON, for ui.perfetto.dev", export_json},
    {"text", ".log", "one line a call, as Intel's reference collector writes", export_text},
    {"folded", ".folded", "one line a stack, for flame graphs", export_folded},
    {0},
};
