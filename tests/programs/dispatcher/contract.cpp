// Prints what a dispatcher answers, in terms that do not depend on the values of its IDs.
// usage: contract PART
#include <xpti/xpti_trace_framework.hpp>

#include <cstdio>
#include <map>
#include <thread>
#include <typeinfo>

namespace
{
template <typename T> void show(const char *what, T value)
{
    if constexpr (std::is_convertible_v<T, const char *>)
        printf("%s -> %s\n", what, value ? value : "null");
    else if constexpr (std::is_pointer_v<T>)
        printf("%s -> %s\n", what, value ? "pointer" : "null");
    else
        printf("%s -> %#llx\n", what, static_cast<unsigned long long>(value));
}
#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)

const uint16_t begin = xpti::trace_task_begin, end = xpti::trace_task_end;
uint64_t instance;

xpti_td *make(xpti::payload_t payload)
{
    return xptiMakeEvent("ignored", &payload, 7, xpti_at::overhead, &instance);
}

void first(uint16_t type, xpti_td *parent, xpti_td *event, uint64_t number, const void *data)
{
    printf("first %d %d %d %lu %s\n", type, !!parent, !!event, number, data ? (const char *)data : "");
}

void second(uint16_t type, xpti_td *, xpti_td *, uint64_t, const void *)
{
    printf("second %d\n", type);
}

void tables()
{
    char *copy = nullptr, *again = nullptr;
    const auto id = xptiRegisterString("one", &copy);
    SHOW(copy);
    SHOW(xptiRegisterString(std::string("one").c_str(), &again) == id && again == copy);
    SHOW(xptiRegisterString("two", &again) != id);
    SHOW(xptiLookupString(id) == copy);
    SHOW(xptiRegisterString("", &again));
    SHOW(xptiRegisterString("three", nullptr));
    SHOW(xptiRegisterObject("ab", 2, 1) == xptiRegisterObject("ab", 2, 2));
    SHOW(xptiLookupString(0));
    SHOW(xptiLookupString(987654));
    SHOW(xptiLookupString(xpti::invalid_id<>));
    for (const std::string &data : {std::string("a\0b", 3), std::string(100000, 'x'), std::string()}) {
        const auto object = xptiRegisterObject(data.data(), data.size(), 1);
        const auto found = xptiLookupObject(object);
        SHOW(std::string(found.data, found.size) == data);
        SHOW(found.type);
        SHOW(xptiRegisterObject(data.data(), data.size(), 1) == object);
    }
}

void show_payload(const xpti::payload_t *payload)
{
    SHOW(payload->name);
    SHOW(payload->source_file);
    SHOW(payload->stack_trace);
    SHOW(payload->line_no);
    SHOW(payload->column_no);
    SHOW(payload->code_ptr_va);
    SHOW(payload->flags);
    SHOW(payload->internal != 0);
}

void events()
{
    xpti::payload_t payload("f", "a.cpp", 3, 4);
    xpti_td *one = xptiMakeEvent("ignored", &payload, 7, xpti_at::overhead, &instance);
    SHOW(instance);
    show_payload(&payload);
    show_payload(xptiQueryPayload(one));
    xpti_td *two = make({"f", "a.cpp", 3, 4});
    SHOW(instance);
    SHOW(one != two && one->unique_id != two->unique_id);
    SHOW(two->instance_id);
    SHOW(two->data_id);
    SHOW(two->event_type);
    SHOW(two->activity_type);
    SHOW(two->source_id | two->target_id);
    SHOW(two->global_user_data);
    SHOW(two->flags);
    SHOW(xptiFindEvent(one->unique_id) == one && xptiFindEvent(two->unique_id) == two);
    SHOW(xptiQueryPayloadByUID(two->unique_id) == two->reserved.payload);
    const uint64_t id = two->unique_id;
    xptiReleaseEvent(two);
    SHOW(xptiFindEvent(id));
    SHOW(xptiQueryPayloadByUID(id));
    SHOW(make({"f", "a.cpp", 3, 4})->instance_id);
    SHOW(make({"f", "a.cpp", 3, 5})->instance_id);
    SHOW(make(*xptiQueryPayload(one))->instance_id);
    for (const xpti::payload_t &partial :
         {xpti::payload_t("named"), xpti::payload_t(&instance), xpti::payload_t("g", "caller", &instance),
          xpti::payload_t(nullptr, "b.cpp", 1, 2), xpti::payload_t("h", "", 5, 6)})
        show_payload(xptiQueryPayload(make(partial)));
    SHOW(make({}));
    SHOW(make({"", "", 0, 0}));
    SHOW(xptiMakeEvent("x", nullptr, 1, xpti_at::active, &instance));
    SHOW(xptiMakeEvent(nullptr, &payload, 1, xpti_at::active, &instance));
    SHOW(xptiMakeEvent("", &payload, 1, xpti_at::active, &instance));
    SHOW(xptiMakeEvent("x", &payload, 1, xpti_at::active, nullptr));
    SHOW(xptiFindEvent(0));
    SHOW(xptiFindEvent(12345678));
    SHOW(xptiQueryPayload(nullptr));
    SHOW(xptiQueryPayloadByUID(0));
    SHOW(xptiQueryPayloadByUID(12345678));
    SHOW(xptiRegisterPayload(nullptr));
    xptiReleaseEvent(nullptr);
}

void payloads()
{
    xpti::payload_t payload("f", "a.cpp", 3, 4), empty;
    const uint64_t id = xptiRegisterPayload(&payload);
    show_payload(&payload);
    show_payload(xptiQueryPayloadByUID(id));
    SHOW(xptiFindEvent(id));
    SHOW(xptiFindEvent(id)->instance_id);
    SHOW(xptiFindEvent(id)->flags);
    SHOW(xptiFindEvent(id)->event_type);
    SHOW(xptiFindEvent(id)->activity_type);
    SHOW(xptiFindEvent(id)->unique_id == id);
    SHOW(xptiQueryPayloadByUID(id)->internal == id);
    SHOW(payload.internal == id);
    SHOW(make(*xptiQueryPayloadByUID(id))->instance_id);
    SHOW(make(payload)->instance_id);
    SHOW(xptiRegisterPayload(&payload) == id);
    xpti::payload_t same("f", "a.cpp", 3, 4);
    SHOW(xptiRegisterPayload(&same) == id);
    SHOW(xptiRegisterPayload(&empty));
}

void metadata()
{
    xpti_td *event = make({"f"});
    SHOW(xptiQueryMetadata(event)->empty());
    SHOW(xptiQueryMetadata(event)->count(1));
    SHOW(xpti::addMetadata(event, "number", 5));
    SHOW(xpti::addMetadata(event, "number", -6));
    SHOW(xpti::addMetadata(event, "text", std::string("words")));
    SHOW(xpti::addMetadata(event, "real", 1.5));
    SHOW(xpti::addMetadata(event, "truth", true));
    SHOW(xptiAddMetadata(nullptr, "key", 1));
    SHOW(xptiAddMetadata(event, nullptr, 1));
    SHOW(xptiAddMetadata(event, "", 1));
    SHOW(xptiQueryMetadata(nullptr));
    xpti::metadata_t copy = *xptiQueryMetadata(event);
    SHOW(copy == event->reserved.metadata);
    char *text;
    SHOW(xptiQueryMetadata(event)->at(xptiRegisterString("text", &text)) ==
         copy[xptiRegisterString("text", &text)]);
    for (uint32_t key = 1000; key < 1100; key++)
        copy[key] = copy.begin()->second;
    SHOW(copy.size());
    std::map<std::string, std::string> sorted;
    for (const auto &item : *xptiQueryMetadata(event))
        sorted[xptiLookupString(item.first)] = xpti::readMetadata(item);
    for (const auto &[key, value] : sorted)
        show(key.c_str(), value.c_str());
    SHOW(xptiQueryMetadata(make({"f"}))->size());
}

// A map with many buckets, which C++ adds to as well, in an event of the dispatcher's and in one of our own.
void large_metadata()
{
    xpti_td own{};
    for (xpti_td *event : {make({"f"}), &own}) {
        xpti::metadata_t &map = *xptiQueryMetadata(event), expected;
        for (int i = 0; i < 3000; i++) {
            char *copy;
            const std::string key = "key" + std::to_string(i % 2500);
            expected[xptiRegisterString(key.c_str(), &copy)] = i;
            if (i % 3)
                xptiAddMetadata(event, key.c_str(), i);
            else
                map[xptiRegisterString(key.c_str(), &copy)] = i;
        }
        SHOW(map.size());
        SHOW(std::distance(map.begin(), map.end()));
        SHOW(expected == map && map == expected);
        SHOW(map.load_factor() < 64);
    }
}

void streams()
{
    SHOW(xptiTraceEnabled());
    const uint8_t id = xptiRegisterStream("mine");
    SHOW(id);
    SHOW(xptiRegisterStream("mine") == id);
    SHOW(xptiRegisterStream("other"));
    SHOW(xptiRegisterStream(""));
    SHOW(xptiRegisterStream(nullptr));
    SHOW(xptiCheckTraceEnabled(id, 0));
    SHOW(xptiNotifySubscribers(id, begin, nullptr, make({"f"}), 1, nullptr));
    SHOW(xptiUnregisterCallback(id, begin, first));
    SHOW(xptiRegisterCallback(id, begin, nullptr));
    SHOW(xptiRegisterCallback(id, begin, first));
    SHOW(xptiRegisterCallback(id, begin, first));
    SHOW(xptiRegisterCallback(id, begin, second));
    SHOW(xptiCheckTraceEnabled(id, 0));
    SHOW(xptiCheckTraceEnabled(id, begin));
    SHOW(xptiCheckTraceEnabled(id, end));
    SHOW(xptiCheckTraceEnabled(200, begin));
    SHOW(xptiNotifySubscribers(id, begin, nullptr, make({"f"}), 1, "off?"));
    xptiForceSetTraceEnabled(true);
    SHOW(xptiTraceEnabled());
    SHOW(xptiCheckTraceEnabled(id, 0));
    SHOW(xptiCheckTraceEnabled(id, begin));
    SHOW(xptiCheckTraceEnabled(id, end));
    SHOW(xptiNotifySubscribers(id, begin, make({"g"}), make({"f"}), 2, "data"));
    SHOW(xptiNotifySubscribers(id, end, nullptr, make({"f"}), 3, nullptr));
    SHOW(xptiNotifySubscribers(200, begin, nullptr, make({"f"}), 4, nullptr));
    SHOW(xptiNotifySubscribers(id, begin, nullptr, nullptr, 5, "no event"));
    SHOW(xptiUnregisterCallback(id, begin, nullptr));
    SHOW(xptiUnregisterCallback(id, end, first));
    SHOW(xptiUnregisterCallback(200, begin, first));
    SHOW(xptiUnregisterCallback(id, begin, first));
    SHOW(xptiUnregisterCallback(id, begin, first));
    SHOW(xptiCheckTraceEnabled(id, begin));
    SHOW(xptiNotifySubscribers(id, begin, nullptr, make({"f"}), 6, nullptr));
    SHOW(xptiRegisterCallback(id, begin, first));
    SHOW(xptiNotifySubscribers(id, begin, nullptr, make({"f"}), 7, nullptr));
    SHOW(xptiRegisterCallback(201, begin, first));
    SHOW(xptiNotifySubscribers(201, begin, nullptr, make({"f"}), 8, nullptr));
    xptiForceSetTraceEnabled(false);
    SHOW(xptiCheckTraceEnabled(id, begin));
    SHOW(xptiNotifySubscribers(id, begin, nullptr, make({"f"}), 9, nullptr));
    xptiForceSetTraceEnabled(true);
    SHOW(xptiUnregisterStream("mine"));
    SHOW(xptiUnregisterStream("mine"));
    SHOW(xptiUnregisterStream("other"));
    SHOW(xptiUnregisterStream("never"));
    SHOW(xptiUnregisterStream(nullptr));
    SHOW(xptiCheckTraceEnabled(id, begin));
    SHOW(xptiCheckTraceEnabled(id, 0));
    SHOW(xptiNotifySubscribers(id, begin, nullptr, make({"f"}), 10, nullptr));
    SHOW(xptiRegisterStream("mine") == id);
    SHOW(xptiRegisterCallback(id, begin, first));
}

// Which types may come without an event, and which without data too.
void eventless()
{
    xptiForceSetTraceEnabled(true);
    for (const char *data : {"data", (const char *)nullptr})
        for (uint16_t type = 0; type < 1000; type++)
            if (xptiNotifySubscribers(1, type, nullptr, nullptr, 1, data) ==
                xpti::result_t::XPTI_RESULT_SUCCESS)
                printf("%d %s\n", type, data ? data : "bare");
}

void lifetime()
{
    SHOW(xptiInitialize(nullptr, 1, 2, "1.2"));
    SHOW(xptiInitialize("mine", 1, 2, nullptr));
    SHOW(xptiInitialize("mine", 1, 2, "1.2"));
    SHOW(xptiTraceEnabled());
    const uint8_t id = xptiRegisterStream("mine");
    SHOW(xptiNotifySubscribers(id, begin, nullptr, make({"f", "a.cpp", 3, 4}), 1, nullptr));
    xptiFinalize("mine");
    SHOW(xptiCheckTraceEnabled(id, begin));
    SHOW(xptiInitialize("mine", 1, 2, "again"));
    SHOW(xptiCheckTraceEnabled(id, begin));
    xptiFinalize("never");
    xptiFinalize(nullptr);
}

void user_types()
{
    SHOW(xptiRegisterUserDefinedTracePoint("tool", 0));
    SHOW(xptiRegisterUserDefinedTracePoint("tool", 127));
    SHOW(xptiRegisterUserDefinedTracePoint("tool", 255));
    SHOW(xptiRegisterUserDefinedEventType("other", 5));
    SHOW(xptiRegisterUserDefinedEventType("tool", 5));
    SHOW(xptiRegisterUserDefinedEventType("", 5));
    SHOW(xptiRegisterUserDefinedTracePoint(nullptr, 5));
    const uint16_t type = xptiRegisterUserDefinedTracePoint("other", 2);
    xptiForceSetTraceEnabled(true);
    SHOW(xptiRegisterCallback(xptiRegisterStream("mine"), type, first));
    SHOW(xptiNotifySubscribers(xptiRegisterStream("mine"), type, nullptr, make({"f"}), 1, nullptr));
}

void per_thread()
{
    char *key = nullptr;
    uint64_t value = 0;
    SHOW(xptiGetStashedTuple(&key, value));
    SHOW(xptiGetStashedTuple(nullptr, value));
    SHOW(xptiStashTuple(nullptr, 1));
    SHOW(xptiStashTuple("key", 1));
    SHOW(xptiStashTuple("later", 2));
    SHOW(xptiGetStashedTuple(&key, value));
    SHOW(key);
    SHOW(value);
    SHOW(xptiGetUniversalId());
    xptiSetUniversalId(77);
    std::thread([&] {
        SHOW(xptiGetUniversalId());
        SHOW(xptiGetStashedTuple(&key, value));
    }).join();
    SHOW(xptiGetUniversalId());
    xptiUnstashTuple();
    SHOW(xptiGetStashedTuple(&key, value));
    xptiUnstashTuple();
    SHOW(xptiGetUniqueId() != xptiGetUniqueId());
}

void defaults()
{
    SHOW(xptiRegisterStream("xpti.framework"));
    SHOW(xptiGetDefaultStreamID());
    SHOW(xptiGetDefaultEventType());
    SHOW(xptiGetDefaultTraceType());
    SHOW(xptiCheckTracepointScopeNotification());
    for (const int value : {0, 1, 9, 127, 128, 200, 255}) {
        SHOW(xptiSetDefaultStreamID(value));
        SHOW(xptiSetDefaultEventType(xpti_te(value)));
        SHOW(xptiSetDefaultTraceType(xpti_tp(value)));
        SHOW(xptiGetDefaultStreamID());
        SHOW(xptiGetDefaultEventType());
        SHOW(xptiGetDefaultTraceType());
    }
    xptiSetDefaultStreamID(9);
    xptiEnableTracepointScopeNotification(true);
    std::thread([] {
        SHOW(xptiGetDefaultStreamID());
        SHOW(xptiGetDefaultEventType());
        SHOW(xptiGetDefaultTraceType());
        SHOW(xptiCheckTracepointScopeNotification());
    }).join();
}

void interfaces()
{
    xpti_tracepoint_t *point = xptiCreateTracepoint("f", "a.cpp", 3, 4, &instance);
    xpti_payload_t *payload = point->payload();
    xpti_trace_event_t *event = point->event();
    show_payload(point->payload_ref());
    SHOW(point->instance());
    SHOW(point->uid64() == point->event_ref()->unique_id);
    SHOW(payload->name());
    SHOW(payload->source_file());
    SHOW(payload->line_no());
    SHOW(payload->column_no());
    SHOW(payload->payload_flags());
    SHOW(payload->is_valid());
    SHOW(xptiLookupString(payload->name_string_id()));
    SHOW(xptiLookupString(payload->file_string_id()));
    SHOW(payload->uid64() == point->uid64() && event->uid64() == point->uid64());
    SHOW(payload->payload_ref() == point->payload_ref() && event->payload_ref() == point->payload_ref());
    SHOW(event->payload() == payload && event->event_ref() == point->event_ref());
    SHOW(event->instance());
    SHOW(event->event_type());
    SHOW(event->activity_type());
    SHOW(event->event_flags());
    event->set_event_type(9);
    SHOW(event->event_flags());
    event->set_activity_type(xpti_at::background);
    SHOW(event->event_type());
    SHOW(event->activity_type());
    SHOW(event->event_flags());
    point->event_ref()->source_id = 5;
    point->event_ref()->target_id = 6;
    SHOW(event->source_uid64());
    SHOW(event->target_uid64());
    SHOW(xptiLookupEvent(point->uid64()) == event && xptiLookupPayload(point->uid64()) == payload);
    SHOW(dynamic_cast<void *>(point) != nullptr && *typeid(*event).name());
    SHOW(xptiLookupEvent(0));
    SHOW(xptiLookupPayload(12345678));

    xpti_metadata_t *items = point->metadata();
    char *key = nullptr;
    xpti::object_id_t value = 0;
    SHOW(items == event->metadata());
    SHOW(items->first_item(&key, value));
    SHOW(items->add_item("a", 1));
    SHOW(items->add_item("a", 2));
    SHOW(items->add_item("b", 3));
    SHOW(items->count());
    SHOW(items->first_item(&key, value));
    SHOW(key);
    SHOW(value);
    SHOW(items->next_item(&key, value));
    SHOW(key);
    SHOW(value);
    SHOW(items->next_item(&key, value));

    const uint64_t id = point->uid64();
    SHOW(xptiDeleteTracepoint(point));
    SHOW(xptiLookupEvent(id));
    SHOW(xptiDeleteTracepoint(nullptr));
    SHOW(xptiCreateTracepoint("f", "a.cpp", 3, 4, &instance)->instance());
    show_payload(xptiCreateTracepoint(nullptr, nullptr, 0, 0)->payload_ref());
    show_payload(xptiCreateTracepoint("f", nullptr, 0, 0)->payload_ref());
    show_payload(xptiCreateTracepoint(nullptr, "a.cpp", 1, 0)->payload_ref());
}

void scopes()
{
    xptiForceSetTraceEnabled(true);
    SHOW(xptiGetTracepointScopeData());
    SHOW(xptiSetTracepointScopeData(nullptr));
    auto *point = const_cast<xpti_tracepoint_t *>(xptiRegisterTracepointScope("f", "a.cpp", 3, 4));
    SHOW(xptiGetTracepointScopeData() == point);
    SHOW(xptiGetUniversalId() == point->uid64());
    SHOW(xptiSetTracepointScopeData(point));
    SHOW(xptiGetUniversalId() == point->uid64());
    std::thread([] { SHOW(xptiGetTracepointScopeData()); }).join();
    SHOW(xptiRegisterTracepointScope("f", "a.cpp", 3, 4)->instance());
    xptiUnsetTracepointScopeData();
    SHOW(xptiGetTracepointScopeData());
    SHOW(xptiGetUniversalId() != 0);
    SHOW(xptiRegisterTracepointScope(nullptr, nullptr, 0, 0));
    xptiUnsetTracepointScopeData();
    xptiSetUniversalId(0);
    for (const uint16_t type : {begin, end, xpti::trace_function_begin, xpti::trace_function_end})
        xptiRegisterCallback(xptiGetDefaultStreamID(), type, second);
    {
        xpti::framework::tracepoint_scope_t outer("a.cpp", "g", 5, 6, nullptr, true);
        xpti::framework::tracepoint_scope_t inner("b.cpp", "h", 7, 8);
        inner.scopedNotify(begin, "data");
        SHOW(inner.traceEvent() == outer.traceEvent());
        SHOW(inner.payload()->name);
    }
    SHOW(xptiGetTracepointScopeData());
    xpti::framework::tracepoint_t outer("a.cpp", "i", 9, 10), inner("b.cpp", "j", 11, 12);
    SHOW(inner.payload()->name);
    SHOW(inner.trace_event() == outer.trace_event());
    SHOW(outer.instance_id());
    SHOW(outer.universal_id() == xptiGetUniversalId());
    SHOW(outer.trace_event()->unique_id == xptiGetUniversalId());
}
} // namespace

int main(int, char **argv)
{
    const std::map<std::string, void (*)()> parts = {
        {"tables", tables},
        {"events", events},
        {"payloads", payloads},
        {"metadata", metadata},
        {"large_metadata", large_metadata},
        {"streams", streams},
        {"eventless", eventless},
        {"lifetime", lifetime},
        {"user_types", user_types},
        {"per_thread", per_thread},
        {"defaults", defaults},
        {"interfaces", interfaces},
        {"scopes", scopes},
    };
    setvbuf(stdout, nullptr, _IOLBF, 0);
    xptiFrameworkInitialize();
    parts.at(argv[1])();
    xptiFrameworkFinalize();
}
