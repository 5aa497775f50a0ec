import pytest

from hotroute.model.encoders.loading import open_encoder
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT
from tests.model.building import a_domain, an_example
from tests.processes import demo_domains


@pytest.fixture(scope="session")
def default_encoder():
    return open_encoder()


@pytest.fixture(scope="session")
def encoded_domain(default_encoder):
    """From a name and its texts or examples to what the model learns from."""
    known = {}

    def encoded(name, examples, **fields):
        examples = tuple(an_example(e) if isinstance(e, str) else e for e in examples)
        (found,) = encode_domains([a_domain(name, examples, **fields)], default_encoder, known)
        pairs = zip(found.inputs.texts, found.inputs.vectors, strict=True)
        known.update(found.features.by_cleaned_text(pairs))
        return found

    return encoded


@pytest.fixture(scope="session")
def demo_encoded(encoded_domain):
    return {d["name"]: encoded_domain(d["name"], d["examples"]) for d in demo_domains()}


@pytest.fixture(scope="session")
def demo_model(default_encoder, demo_encoded):
    return Model.fit(default_encoder, DEFAULT, list(demo_encoded.values()))
