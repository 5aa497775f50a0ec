"""What most teams write: FastAPI, sentence-transformers and a logistic regression.

It runs in the peers' venv: python baseline.py PORT ROWS.json
"""

import json
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression


class Query(BaseModel):
    utterance: str


def main(port, rows):
    texts, labels = json.loads(Path(rows).read_text())
    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    head = LogisticRegression(C=20).fit(encoder.encode(texts), labels)
    app = FastAPI()

    @app.post("/classify")
    def classify(query: Query):
        (chances,) = head.predict_proba(encoder.encode([query.utterance], show_progress_bar=False))
        return {"domain": str(head.classes_[chances.argmax()]), "confidence": float(chances.max())}

    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
