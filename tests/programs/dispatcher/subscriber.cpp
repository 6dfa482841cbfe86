// A subscriber as people write them, with Intel's headers. It counts notifications by stream and type, reads
// every event through the C++ interfaces, and prints what it saw when a stream ends.
#include <xpti/xpti_trace_framework.hpp>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace
{
struct Seen {
    std::mutex lock;
    std::vector<std::string> streams;
    std::map<std::string, std::map<std::string, long>> counts;
};

Seen &seen()
{
    static Seen *const all = new Seen; // streams end after static destructors have run
    return *all;
}

template <size_t Stream> void count(uint16_t type, xpti_td *, xpti_td *event, uint64_t, const void *)
{
    const std::lock_guard<std::mutex> hold(seen().lock);
    auto &counts = seen().counts[seen().streams[Stream]];
    const std::string label = "type " + std::to_string(type);
    counts[label]++;
    if (!event)
        return;
    const xpti::payload_t *payload = xptiQueryPayload(event);
    if (xptiFindEvent(event->unique_id) == event)
        counts[label + " found"]++;
    if (payload && payload->source_file && *payload->source_file)
        counts[label + " line " + std::to_string(payload->line_no)]++;
    if (type == xpti::trace_edge_create && xptiFindEvent(event->source_id) && xptiFindEvent(event->target_id))
        counts[label + " joins"]++;
    if (type == xpti::trace_node_create)
        for (const auto &item : *xptiQueryMetadata(event))
            if (!xpti::readMetadata(item).empty())
                counts[label + " has " + xptiLookupString(item.first)]++;
}

template <size_t... Stream>
xpti::tracepoint_callback_api_t counter(size_t stream, std::index_sequence<Stream...>)
{
    const xpti::tracepoint_callback_api_t all[] = {count<Stream>...};
    return all[stream % sizeof...(Stream)];
}
} // namespace

void xptiTraceInit(unsigned major, unsigned minor, const char *version, const char *stream)
{
    const std::lock_guard<std::mutex> hold(seen().lock);
    printf("%s: init %u %u %s\n", stream, major, minor, version);
    const uint8_t id = xptiRegisterStream(stream);
    for (uint16_t type = 1; type < 128; type++)
        xptiRegisterCallback(id, type, counter(seen().streams.size(), std::make_index_sequence<32>()));
    seen().streams.emplace_back(stream);
}

void xptiTraceFinish(const char *stream)
{
    const std::lock_guard<std::mutex> hold(seen().lock);
    for (const auto &[label, count] : std::exchange(seen().counts[stream], {}))
        printf("%s: %s: %ld\n", stream, label.c_str(), count);
    printf("%s: finish\n", stream);
}
