import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.model.encoders import buckets
from hotroute.model.encoders.tokens import micro_batches

quick = settings(max_examples=60, deadline=None, derandomize=True)


def test_long_text_keeps_its_start_and_its_end(default_encoder):
    tokenizer = default_encoder.tokenizer
    (long, full), truncated = tokenizer([f"first {'and ' * 8000} last", "and " * 254])
    words = tokenizer.spell(long)
    assert words[:2] + words[-2:] == ["[CLS]", "first", "last", "[SEP]"]
    assert (len(long), len(full), truncated) == (256, 256, [True, False])


def test_typed_mark_stays_text(default_encoder):
    tokenizer = default_encoder.tokenizer
    assert tokenizer.spell(tokenizer.pieces("[SEP]")) == ["[", "sep", "]"]


@quick
@given(st.lists(st.integers(1, 300), max_size=80), st.integers(1, 600))
def test_micro_batches_lose_nothing_and_keep_to_the_budget(lengths, budget):
    batches = list(micro_batches(lengths, budget))
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= budget


@quick
@given(st.integers(2, 256), st.integers(0, buckets.MOST_ROWS), st.integers(0, 99))
def test_no_batch_needs_a_shape_that_was_not_captured(limit, count, seed):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, generator.integers(1, limit + 1) + 1, count)
    sequences, seen = [[i] * length for i, length in enumerate(lengths)], []
    captured = buckets.shapes(limit)
    for shape, batch in buckets.plan(sequences, limit):
        assert shape in captured
        assert shape.cells <= buckets.MOST_TOKENS
        cells = np.full(shape, 999)
        buckets.fill(cells, [sequences[i] for i in batch])
        rows = [row[row != buckets.PADDING].tolist() for row in cells]
        assert rows == [sequences[i] for i in batch] + [[0]] * (shape.rows - len(batch))
        seen += batch
    assert sorted(seen) == list(range(count))
