"""What the tests of the XPTI subscriber share."""

import collections

from support import export


def by_kind(summary, domain):
    """Counts by kind and name, added up over sites."""
    totals = collections.defaultdict(collections.Counter)
    for row in filter(lambda row: row["domain"] == domain, summary["tasks"]):
        totals[row["kind"]][row["name"]] += row["count"]
    return {kind: dict(names) for kind, names in totals.items()}


def spans(folder):
    """The slices and markers of a JSON export, with both ends' arguments, `end`, `track` and `inside`."""
    events, stacks, found = export(folder), collections.defaultdict(list), []
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    for event in events:
        stack = stacks[event["pid"], event["tid"]]
        if event["ph"] == "E":
            span = stack.pop()
            span.update(event["args"], end=event["ts"])
            assert span["name"] == event["name"] and span["ts"] <= span["end"]
        elif event["ph"] == "B" or event["args"].get("api") == "marker":
            inside = [span["name"] for span in stack]
            found.append({**event["args"], **event, "track": names.get(event["tid"]), "inside": inside})
            if event["ph"] == "B":
                stack.append(found[-1])
    return found


def arrows(folder):
    """Each flow as the two spans that begin at its ends."""
    begins = {(span["tid"], span["ts"]): span for span in spans(folder)}
    ends = collections.defaultdict(dict)
    for event in filter(lambda event: event["ph"] in "sf", export(folder)):
        ends[event["id"]][event["ph"]] = begins[event["tid"], event["ts"]]
    return [(flow["s"], flow["f"]) for flow in ends.values()]


def named_arrows(folder):
    return sorted((source["name"], target["name"]) for source, target in arrows(folder))
