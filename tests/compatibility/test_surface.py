"""The public interface of release 0.1.0. Never write release1/surface.txt again.

Each line is one fact, as `surface.everything` listed it for that release: a Python name, parameter
or field, a command or flag, a setting, a route with its parameters and fields, or a metric.
"""

from pathlib import Path

from tests.compatibility import surface

RELEASED = Path(__file__).parent / "release1/surface.txt"
CHANGED = {  # Each has its upgrade step in CHANGELOG.md.
    "hotroute.model.Router takes encoder='sentence-transformers/all-MiniLM-L6-v2'",
}


def test_no_public_name_argument_flag_route_or_metric_is_gone(demo):
    gone = set(RELEASED.read_text().splitlines()) - surface.everything(demo)
    assert gone == CHANGED
