"""The peers' accuracy under the incremental protocol. Each gets the default encoder's vectors.

python -m benchmarks.rivals DATA_DIR PEER_PYTHON [SET...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.data import SETS, Remembering, load
from hotroute.model.encoders.loading import open_encoder


def main(folder, python, *names):
    for data in (load(folder, name) for name in names or SETS):
        texts = data.texts()
        domains = [(d.name, [example.utterance for example in d.examples]) for d in data.domains]
        given = {
            "texts": texts,
            "initial": domains[: data.initial],
            "added": domains[data.initial :],
            "asked": [row["utterance"] for row in data.rows],
            "truth": [row["domain"] for row in data.rows],
        }
        print(data.name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            rows, vectors = Path(scratch, "rows.json"), Path(scratch, "vectors.npy")
            rows.write_text(json.dumps(given))
            np.save(vectors, Remembering(open_encoder()).learn(texts).encode(texts).vectors)
            script = Path(__file__).parent / "peers" / "libraries.py"
            subprocess.run([python, script, rows, vectors], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
