"""Finding an agent's tools on toole and azure_tools: `python -m benchmarks.agents DATA`."""

import json
import math
import random
import re
from collections import Counter

import numpy as np

from benchmarks.data import load, parser_of, read_rows
from benchmarks.load import show
from benchmarks.traffic import Bench
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.encoders.base import DEFAULT_ENCODER
from hotroute.model.schema.domain import words_of
from tests.model.building import a_domain, a_query

CALLS, AT_ONCE, OFFERED = 5, 50, 5


def words(text):
    return re.findall(r"\w+", text.lower())


def bm25(documents, queries, k1=1.2, b=0.75):
    counts = [Counter(words(text)) for text in documents]
    lengths = np.array([each.total() for each in counts])
    scores, columns = np.zeros((len(queries), len(documents))), {}
    for row, query in zip(scores, queries, strict=True):
        for word in set(words(query)):
            if word not in columns:
                tf = np.array([each[word] for each in counts])
                idf = math.log(1 + (len(counts) - (tf > 0).sum() + 0.5) / ((tf > 0).sum() + 0.5))
                columns[word] = (
                    idf * tf * (k1 + 1) / (tf + k1 * (1 - b + b * lengths / lengths.mean()))
                )
            row += columns[word]
    return scores


def cosine(encoder, texts_of_tools, queries):
    """With the mean of each tool's texts."""
    means = np.array([encoder.encode(texts).vectors.mean(0) for texts in texts_of_tools])
    return encoder.encode(queries).vectors @ (means / np.linalg.norm(means, axis=1)[:, None]).T


def report(label, ranked, rows):
    pairs = list(zip(ranked, rows, strict=True))
    show(
        label, *(100 * np.mean([row["domain"] in best[:n] for best, row in pairs]) for n in (1, 5))
    )


def compare(title, state, texts, rows):
    names, queries = list(texts), [row["utterance"] for row in rows]
    results = answer_all(state, [a_query(query, top_k=OFFERED) for query in queries])
    found = [[each.domain for each in result.answer.candidates] for result in results]
    report(f"{title}: hotroute; first, within five", found, rows)
    show(f"{title}: refused", 100 * np.mean([each.answer.domain is None for each in results]))
    for label, scores in (
        ("BM25", bm25([" ".join(each) for each in texts.values()], queries)),
        ("cosine", cosine(state.model.encoder, list(texts.values()), queries)),
    ):
        report(f"{title}: {label}", [[names[i] for i in np.argsort(-s)[:5]] for s in scores], rows)
    return found


def fit(bench, tools):
    """As an import of tools does. It also reports whether each exact name comes first."""
    domains = (a_domain(tool["name"], description=tool["description"]) for tool in tools)
    state = bench.fit(
        [d.replaced(metadata={"tool": t}) for d, t in zip(domains, tools, strict=True)]
    )
    results = answer_all(state, [a_query(tool["name"]) for tool in tools])
    right = sum(r.answer.domain == t["name"] for r, t in zip(results, tools, strict=True))
    show("exact names first, of", right, len(tools))
    return state, {t["name"]: [f"{words_of(t['name'])}: {t['description']}"] for t in tools}


def main():
    parser = parser_of(__doc__, ("azure", "described", "taught"))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    options = parser.parse_args()
    bench, data = (
        Bench(options.data, options.split, DEFAULT_ENCODER),
        load(options.data, "toole", options.split),
    )
    if "azure" in options.only:
        folder = options.data / "azure_tools"
        state, texts = fit(bench, json.loads((folder / "tools.json").read_text("utf-8"))["tools"])
        compare("azure", state, texts, read_rows(folder / f"{options.split}.jsonl"))
    tools = read_rows(options.data / "toole/descriptions.jsonl")
    state, texts = fit(bench, tools)
    if "described" in options.only:
        found = compare("described", state, texts, data.rows)
        tokens = {
            t["name"]: len(state.model.encoder.tokenizer.pieces(json.dumps(t))) for t in tools
        }
        offered, whole = (
            np.mean([sum(map(tokens.get, best)) for best in found]),
            sum(tokens.values()),
        )
        show("tokens of five, of all; share saved", offered, whole, 100 * (1 - offered / whole))
    if "taught" in options.only:
        draw = random.Random(0).sample
        calls = [
            {"utterance": example.utterance, "domain": domain.name}
            for domain in data.domains
            for example in draw(domain.examples, CALLS)
        ]
        calls = draw(calls, len(calls))
        for start in range(0, len(calls), AT_ONCE):  # As queued feedback is merged.
            state = bench.teach(state, calls[start : start + AT_ONCE])
        for call in calls:
            texts[call["domain"]].append(call["utterance"])
        compare("taught", state, texts, data.rows)


if __name__ == "__main__":
    main()
