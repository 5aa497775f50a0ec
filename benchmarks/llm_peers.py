"""TRACER on the streams and the vectors that hotroute is measured on.

python -m benchmarks.llm_peers DATA_DIR PEERS_PYTHON [--only gpt4 true]
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.data import parser_of
from benchmarks.llm_streams import remembering, streams
from hotroute.model.schema.domain import OUT_OF_SCOPE


def main():
    parser = parser_of(__doc__, ["gpt4", "true"])
    parser.add_argument("python", help="Of a venv that has tracer-llm.")
    options = parser.parse_args()
    for name in options.only:
        rows = streams(options.data, "test")[name]().shuffled(0).rows
        texts = [row["utterance"] for row in rows]
        vectors = remembering().learn(texts).encode(texts).vectors
        taught = [row["llm"] or OUT_OF_SCOPE for row in rows]  # TRACER takes no null.
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            np.savez(
                path := Path(scratch, "stream.npz"), texts=texts, vectors=vectors, taught=taught
            )
            script = Path(__file__).parent / "peers" / "tracer_llm.py"
            subprocess.run([options.python, script, path], check=True)


if __name__ == "__main__":
    main()
