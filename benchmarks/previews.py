"""What a replay of traffic and the domains' tests cost.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.previews DATA

A worker sets that variable for itself.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.data import read_rows
from benchmarks.load import seconds
from hotroute.model.encoders.loading import Encoders
from hotroute.model.runtime.devices import Runtime
from hotroute.model.state.codec import Codec
from hotroute.service.client import Client
from hotroute.service.history.log import History
from hotroute.service.store import open_store
from hotroute.service.traffic.replays import replay
from hotroute.service.traffic.traffic_log import TrafficLog
from tests.processes import Service

TRAINED, MESSAGES, ROUNDS = 30, 10_000, 3


def replay_to_encoding(folder):
    """In this process: from version 1 to 2, beside the encoder alone on the same texts."""
    with open_store(None, folder) as store:
        codec, traffic = Codec(store.get_blobs, Encoders(Runtime())), TrafficLog(store)
        old, new = (codec.decode(History(store).at(number).content) for number in (1, 2))
        texts = [message.utterance for message in traffic.messages]

        def encode():
            for start in range(0, len(texts), 256):
                old.model.encoder.encode(texts[start : start + 256])

        for _ in range(ROUNDS):
            alone, whole = (
                seconds(encode),
                seconds(replay, traffic, old, new, 1, 0.1, lambda _: None),
            )
            print(f"{len(texts):,} messages: encoding {alone:.2f} s, replay {whole:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    examples = defaultdict(list)
    for row in read_rows(parser.parse_args().data / "clinc150/train.jsonl"):
        examples[row["domain"]].append(row["utterance"])
    examples.pop(None, None)
    names, unseen = list(examples), [t for own in examples.values() for t in own[TRAINED:]]
    with (
        Service(traffic_days=1, no_auto_rebuild=True, review_after=0) as service,
        Client(service.url) as client,
    ):

        def add(**more):
            name = names.pop()
            return client.add_domain(name, examples[name], force=True, **more)

        def adds():
            return f"{median(seconds(add) for _ in range(ROUNDS)):.2f} s"

        client.add_domains({"name": n, "examples": examples[n][:TRAINED]} for n in names[:130])
        add()
        for start in range(0, MESSAGES, 1000):
            client.add_traffic(unseen[start : start + 1000])
        replay_to_encoding(service.settings["data_dir"])
        print("An add of 100 examples:", adds())
        print(f"Its preview with a replay: {seconds(add, dry_run=True, replay=True):.2f} s")
        preview = add(dry_run=True, replay=True, wait=False)
        print("An add during a replay:", adds(), "and the replay is", client.job(preview.id).status)
        client.wait(preview)
        for each in (1, 8):
            texts = [text for name in names[:125] for text in examples[name][TRAINED:][:each]]
            passing = defaultdict(list)
            for text, answer in zip(texts, client.classify_batch(texts), strict=True):
                passing[answer.domain].append(text)
            passing.pop(None, None)
            tested = [client.domain(n).definition() | {"tests": own} for n, own in passing.items()]
            client.add_domains(tested, merge="update")
            edits = (
                seconds(client.update_domain, names[0], metadata={"n": n}) for n in range(ROUNDS)
            )
            count = sum(map(len, passing.values()))
            print(f"An edit that trains nothing, with {count} tests: {median(edits):.2f} s")


if __name__ == "__main__":
    main()
