"""TRACER, fitted on the first two thirds of a stream and measured on the last, on given vectors.

It runs in the peers' venv: python tracer_llm.py STREAM.npz
"""

import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tracer.api import fit, load_router
from tracer.config import FitConfig

AGREEMENT = 0.95
TREES = ("dt", "et", "gbt", "rf")  # `tracer fit` skips these too.


def main(path):
    stream = np.load(path)
    texts, vectors, taught = stream["texts"].tolist(), stream["vectors"], stream["taught"].tolist()
    cut = len(texts) * 2 // 3
    config = FitConfig(AGREEMENT, (AGREEMENT,), skip_candidates=TREES, verbose=False)
    with tempfile.TemporaryDirectory() as scratch:
        traces, folder = Path(scratch, "traces.jsonl"), Path(scratch, "fitted")
        rows = ({"input": texts[i], "teacher": taught[i]} for i in range(cut))
        traces.write_text("\n".join(map(json.dumps, rows)))
        method = fit(traces, folder, vectors[:cut], config).manifest.selected_method
        if method is None:
            print(f"TRACER {version('tracer-llm')} certified nothing, so it saves 0%")
            return
        found = load_router(folder).predict_batch(vectors[cut:])
    local, differs = found["handled"], np.array(found["labels"]) != np.array(taught[cut:])
    print(
        f"TRACER {version('tracer-llm')} ({method}), on the last {len(local):,} rows: "
        f"saved {local.mean():.1%}, error {differs[local].sum() / max(1, local.sum()):.1%}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
