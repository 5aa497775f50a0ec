"""The long fault run. python -m benchmarks.faults [--faults 200] [--seed 1]"""

import argparse
import tempfile
from pathlib import Path

from tests import faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counts = faults.run(Path(folder), options.seed, options.faults)
    for what, count in sorted(counts.items()):
        print(f"{what:24} {count:8,}")
    print("Every promise held.")


if __name__ == "__main__":
    main()
