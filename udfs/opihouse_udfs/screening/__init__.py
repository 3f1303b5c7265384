"""What one recording shows of its own soundness. The models under `holds` weigh it against other cases."""

from typing import Any

from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.opis.tracks import find_tracks
from opihouse_udfs.screening.activity import active_span_s
from opihouse_udfs.screening.blocks import Blocks
from opihouse_udfs.screening.likeness import landmarks, twins
from opihouse_udfs.screening.pace import pace
from opihouse_udfs.screening.stalls import stalls, stuck_signals
from opihouse_udfs.traces import Columns


def screen(samples: Columns, interval_s: float, rules: MovementRules) -> dict[str, Any]:
    tracks = find_tracks(samples)
    blocks = Blocks(samples, tracks, interval_s, rules)
    active_s = active_span_s(samples, blocks.limbs, interval_s, rules)
    live_s = blocks.live_span_s()
    pairs = list(twins(blocks))
    return {
        "active_start_s": active_s and active_s[0],
        "active_stop_s": active_s and active_s[1],
        "unseen_ends_s": active_s and blocks.unseen_outside_s(*active_s),
        "live_start_s": live_s[0],
        "live_stop_s": live_s[1],
        "tracks": [
            {"track": track.name, "kind": track.group, "dead_axes": blocks.dead_axes(track)}
            | blocks.size_mm(track, active_s or live_s)
            for track in tracks
        ],
        "stalls": list(stalls(blocks, pairs)),
        "signals": list(stuck_signals(samples, blocks)),
        "twins": [[one.name, other.name] for one, other in pairs if one.group == other.group],
        "landmarks": landmarks(samples, blocks.limbs),
        **pace(samples, blocks.main_limbs, interval_s, active_s or live_s),
    }
