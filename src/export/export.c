#include "export/export.h"

#ifndef OTF2_LIBRARY
#include <errno.h>

void export_otf2(struct recording *, const struct filter *, struct output *output)
{
    output_fail(output, ENOTSUP,
                "this ittprof was built without OTF2; install that, version 3 or newer, and build again");
}
#endif

const struct format formats[] = {
    {"perfetto", ".pftrace", "open it at ui.perfetto.dev", export_perfetto, .binary = true},
    {"json", ".json", "Trace Event JSON, for ui.perfetto.dev", export_json},
    {"text", ".log", "one line a call, as Intel's reference collector writes", export_text,
     .other_suffix = ".txt"},
    {"pprof", ".pb.gz", "open it with `go tool pprof`", export_pprof, .binary = true, ".pprof"},
    {"folded", ".folded", "one line a stack, for flame graphs", export_folded},
    {"speedscope", ".speedscope.json", "open it at speedscope.app", export_speedscope},
    {"otf2", "-otf2", "open traces.otf2 in it with Vampir or otf2-print", export_otf2, open_otf2,
     .other_suffix = ".otf2"},
    {"sqlite", ".sqlite", "query it with sqlite3", export_sqlite, .binary = true, ".db"},
    {"csv", ".csv", "one row a span or value", export_csv},
    {0},
};
