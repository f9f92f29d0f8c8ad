"""Checks of Chrome trace JSON."""

from bisect import bisect_right
from collections import defaultdict
from typing import Any

from support import CliTestCase

THREAD_GROUP = 3

Event = dict[str, Any]


def get_interval(event: Event) -> tuple[int, int]:
    """Returns the start and the end in nanoseconds."""
    start = round(event["ts"] * 1000)
    return start, start + round(event.get("dur", 0) * 1000)


class TraceTestCase(CliTestCase):
    def get_outer_intervals(self, intervals: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Asserts that the intervals nest, and returns the outermost ones in order."""
        outer_intervals = []
        ends: list[int] = []
        for start, end in sorted(intervals, key=lambda interval: (interval[0], -interval[1])):
            while ends and ends[-1] <= start:
                ends.pop()
            self.assertTrue(not ends or end <= ends[-1], f"a slice at {start} ns overlaps")
            if not ends:
                outer_intervals.append((start, end))
            ends.append(end)
        return outer_intervals

    def assert_well_formed(self, events: list[Event]) -> None:
        """Perfetto drops slices that overlap without nesting, and flows that start or end outside slices."""
        named_tracks = {(event["pid"], event["tid"]) for event in events if event["name"] == "thread_name"}
        tracks = defaultdict(list)
        flows = defaultdict(list)
        for event in events:
            if event["ph"] == "X":
                tracks[event["pid"], event["tid"]].append(get_interval(event))
            elif event["ph"] in "sf":
                flows[event["id"]].append(event)
        self.assertLessEqual(tracks.keys(), named_tracks)
        outer_intervals = {track: self.get_outer_intervals(intervals) for track, intervals in tracks.items()}
        for flow_start, flow_end in flows.values():
            self.assertEqual((flow_start["ph"], flow_end["ph"]), ("s", "f"))
            self.assertLessEqual(flow_start["ts"], flow_end["ts"])
            for event in (flow_start, flow_end):
                intervals, time = outer_intervals[event["pid"], event["tid"]], get_interval(event)[0]
                start, end = intervals[bisect_right(intervals, time, key=lambda interval: interval[0]) - 1]
                self.assertTrue(start <= time <= end, f"{event} is in no slice")
