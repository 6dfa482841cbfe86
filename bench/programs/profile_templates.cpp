/* Runs for a second through much inlined template code. Each copy that is built with its own PART adds to the
 * work, and to the program's DWARF. */
#include <algorithm>
#include <ctime>
#include <map>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

#ifndef PART
#define PART 0
#endif

using Work = size_t (*)();

inline std::vector<Work> &all_work()
{
    static std::vector<Work> all;
    return all;
}

template <int Part, int N> struct Key {
    std::string text;
};

template <int Part, int N> bool operator<(const Key<Part, N> &a, const Key<Part, N> &b)
{
    return a.text < b.text;
}

template <int Part, int N> size_t work()
{
    static const std::regex pattern("([0-4]+)7.*[a-z]");
    std::map<Key<Part, N>, int> ordered;
    std::unordered_map<std::string, Key<Part, N>> hashed;
    std::vector<Key<Part, N>> keys;
    for (unsigned i = 0; i < 500; i++)
        keys.push_back({std::to_string(i * 2654435761U) + "-long-enough"});
    std::sort(keys.begin(), keys.end());
    for (const auto &key : keys) {
        ordered[key] += std::regex_match(key.text, pattern);
        hashed[key.text] = key;
    }
    return ordered.size() + hashed.size();
}

static const bool added =
    (all_work().insert(all_work().end(), {work<PART, 0>, work<PART, 1>, work<PART, 2>}), true);

#if PART == 0
int main()
{
    while (added && std::clock() < CLOCKS_PER_SEC)
        for (Work each : all_work())
            each();
}
#endif
