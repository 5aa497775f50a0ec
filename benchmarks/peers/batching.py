"""A tuned model server: LitServe with batching, around hotroute's own int8 encoder.

It runs in the peers' venv: python batching.py PORT ROWS.json WORKERS BATCH_SECONDS
"""

import json
import sys
from pathlib import Path

import litserve
from sklearn.linear_model import LogisticRegression

from hotroute.model.encoders.loading import open_encoder
from hotroute.model.runtime.devices import Runtime


class Api(litserve.LitAPI):
    def __init__(self, rows, threads, **options):
        super().__init__(api_path="/classify", max_batch_size=32, **options)
        self.rows, self.threads = rows, threads

    def setup(self, device):
        texts, labels = json.loads(Path(self.rows).read_text())
        self.encoder = open_encoder(runtime=Runtime(threads=self.threads))
        self.head = LogisticRegression(C=20).fit(self.encoder.encode(texts).vectors, labels)

    def decode_request(self, request):
        return request["utterance"]

    def predict(self, texts):
        return list(self.head.predict_proba(self.encoder.encode(texts).vectors))

    def encode_response(self, chances):
        best = str(self.head.classes_[chances.argmax()])
        return {"domain": best, "confidence": float(chances.max())}


def main(port, rows, workers, seconds):
    api = Api(rows, 1 if int(workers) > 1 else 0, batch_timeout=float(seconds))
    server = litserve.LitServer(api, accelerator="cpu", workers_per_device=int(workers))
    server.run(host="127.0.0.1", port=int(port), log_level="warning", generate_client_file=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
