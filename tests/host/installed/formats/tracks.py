"""Reads a trace with Perfetto's own schema, checks what its reader relies on, and prints the tracks."""

import sys
from pathlib import Path

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

trace = schema.Trace.FromString(Path(sys.argv[1]).read_bytes())
size = trace.ByteSize()
trace.DiscardUnknownFields()
assert trace.ByteSize() == size, "a field or a value is not in the schema"

tracks, ends, times = {}, {}, {}
for packet in trace.packet:
    assert packet.trusted_packet_sequence_id
    if packet.HasField("track_descriptor"):
        track = packet.track_descriptor
        assert track.uuid not in tracks
        if track.HasField("parent_uuid"):
            assert tracks[track.parent_uuid].child_ordering == track.EXPLICIT and track.sibling_order_rank
        else:
            print(track.name)
        tracks[track.uuid] = track
        continue
    event = packet.track_event
    track = tracks[event.track_uuid]
    assert packet.timestamp >= times.get(track.uuid, 0)
    times[track.uuid] = packet.timestamp
    if event.type == event.TYPE_COUNTER:
        assert track.counter.unit == track.counter.UNIT_SIZE_BYTES and event.HasField("counter_value")
        ends[track.uuid] = event.counter_value
    else:
        assert event.type == event.TYPE_INSTANT and not track.HasField("counter")
        print(f"{track.name}: {event.name}")

for uuid, value in ends.items():
    print(f"{tracks[uuid].name} ends at {value}")
