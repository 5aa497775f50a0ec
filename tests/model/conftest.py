import pytest

from hotroute.model.domains import Domain, Example
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.learning.lessons import prepare
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT
from tests.processes import demo_domains


@pytest.fixture(scope="session")
def default_encoder():
    return open_encoder()


@pytest.fixture(scope="session")
def lessons_of(default_encoder):
    """From a name and its texts or examples to what the model learns from."""
    known = {}

    def lessons(name, examples, **fields):
        examples = tuple(Example(e) if isinstance(e, str) else e for e in examples)
        (found,) = prepare([Domain(name, examples, **fields)], default_encoder, known)
        known.update(zip(found.inputs.texts, found.inputs.vectors, strict=True))
        return found

    return lessons


@pytest.fixture(scope="session")
def demo_lessons(lessons_of):
    return {d["name"]: lessons_of(d["name"], d["examples"]) for d in demo_domains()}


@pytest.fixture(scope="session")
def demo_model(default_encoder, demo_lessons):
    return Model.fit(default_encoder, DEFAULT, list(demo_lessons.values()))
