import itertools
import random

import numpy as np
import pytest

from hotroute.model import InputError, Router
from hotroute.model.review import groups
from hotroute.model.review.groups import clusters
from hotroute.model.review.review import RANDOM_EVERY, review
from hotroute.model.runtime.arrays import unit
from hotroute.model.schema.query import Query
from hotroute.model.text.keys import text_key
from tests.processes import demo_domains
from tests.utterances import GIFT_CARDS, variations

WEATHER = variations(["will it rain in", "how cold is it in"], ["Oslo", "Lima", "Cork", "Bern"])


@pytest.fixture(scope="module")
def router():
    return Router().fit(demo_domains())


def plain_linkage(vectors, least):
    found = [[place] for place in range(len(vectors))]
    while len(found) > 1:
        pairs = itertools.combinations(found, 2)
        mean, one, other = max(((vectors[a] @ vectors[b].T).mean(), a, b) for a, b in pairs)
        if mean < least:
            break
        found = [each for each in found if each not in (one, other)] + [one + other]
    return found


@pytest.mark.parametrize("seed", range(10))
def test_the_chain_gives_the_clusters_of_plain_average_linkage(seed):
    rng = np.random.default_rng(seed)
    vectors = unit(rng.normal(size=(12, 4))[rng.integers(12, size=25)])  # With repeats, so ties.
    least = rng.uniform(0, 0.8)
    quick, plain = clusters(vectors, least), plain_linkage(vectors, least)
    assert sorted(map(sorted, quick)) == sorted(map(sorted, plain))


@pytest.mark.parametrize("clustered", [4_000, 7])
def test_an_untaught_topic_is_the_only_group(router, monkeypatch, clustered):
    monkeypatch.setattr(groups, "_CLUSTERED", clustered)
    (group,) = router.review([*WEATHER, *GIFT_CARDS, GIFT_CARDS[0].upper()]).groups
    assert sorted(group.utterances) == sorted(GIFT_CARDS) and group.size == len(GIFT_CARDS) + 1
    assert "gift" in group.words and group.nearest_domain in router.domains


def test_repeats_are_folded_examples_are_left_out_and_doubt_comes_first(router):
    example = router.definitions()[0]["examples"][0]
    asked = {"utterance": "Do you sell gift cards?", "enabled_domains": ["banking"]}
    items = router.review([asked, "do you  sell gift cards", example, *WEATHER]).items
    first = items[0]
    assert (first.utterance, first.count, first.enabled_domains) == (
        asked["utterance"],
        2,
        ["banking"],
    )
    assert first.domain == router.classify(**asked).domain
    assert example not in [item.utterance for item in items]
    assert sum(item.count for item in items) == 2 + len(WEATHER)
    assert len(router.review(WEATHER, limit=2).items) == 2


def test_near_repeats_are_listed_under_one_item(router, monkeypatch):
    monkeypatch.setattr("hotroute.model.review.review.MOST_ITEMS", 1)
    texts = ["do you sell gift cards", "do you sell gift cards here", "play jazz"]
    (item,) = router.review(texts).items
    assert item.count == 2 and {item.utterance, *item.similar} == set(texts[:2])


@pytest.mark.parametrize("seed", range(3))
def test_the_draws_are_the_random_order_with_no_message_passed_over(router, seed):
    rng, example = random.Random(seed), router.definitions()[0]["examples"][0]
    texts = rng.choices([*WEATHER, *GIFT_CARDS, example], k=60)
    order, labelled = rng.sample(range(60), 60), {text_key(WEATHER[0])}
    queries = [Query(utterance=text) for text in texts]
    found, draws = review(router._state, queries, 0.025, order, labelled)
    drawn = [message for each in draws.values() for message in each]
    assert drawn and drawn == order[: len(drawn)]
    sampled = [item.utterance for item in found.items if item.reason == "sample"]
    assert sampled == [texts[each[-1]] for each in draws.values()]
    assert found.items[RANDOM_EVERY - 1].reason == "sample"
    assert WEATHER[0] not in found.texts()


def test_nothing_to_review_is_empty_and_bad_messages_are_named(router):
    assert router.review([]).items == Router().review(["hello"]).groups == []
    with pytest.raises(InputError, match=r"messages\[1\].*blank"):
        router.review(["hello", " "])
    with pytest.raises(InputError, match="100,000 messages at most"):
        router.review(["hello"] * 100_001)
