"""Tools through `Router`. Their texts are model-labelled."""

import pytest

from hotroute.model import InputError, Router

pytestmark = pytest.mark.usefixtures("encoders_open_once")


def tool(name, description, availability="open", **parameters):
    properties = {key: {"description": text} for key, text in parameters.items()}
    metadata = {"tool": {"function": {"name": name, "parameters": {"properties": properties}}}}
    return {
        "name": name,
        "description": description,
        "availability": availability,
        "metadata": metadata,
    }


@pytest.fixture
def router():
    return Router().fit(
        [
            tool(
                "a/get", "Look something up", ticker="The stock symbol whose share price is wanted"
            ),
            tool(
                "a/deep/get", "Look something up", city="The town whose weather forecast is wanted"
            ),
            tool("a0/pay", "Send money to a friend"),
            tool("b/pay", "Pay an invoice", "enabled_only"),
            tool("c/*", "Play a song"),
            tool("c/stop", "Stop the music"),
        ]
    )


def test_parameters_tell_apart_tools_whose_descriptions_do_not(router):
    assert router.classify("what are Apple shares worth").candidates[0].domain == "a/get"
    first = router.classify("will it rain in Oslo", include=["description"]).candidates[0]
    assert (first.domain, first.description, first.metadata) == (
        "a/deep/get",
        "Look something up",
        None,
    )
    with pytest.raises(InputError, match="include"):
        router.classify("hi", include=["examples"])


@pytest.mark.parametrize(
    ("entries", "enabled", "unknown"),
    [
        (["a/*"], ["a/deep/get", "a/get"], []),
        (["a/deep/*", "b/*", "z/*", "a*"], ["a/deep/get", "b/pay"], ["a*", "z/*"]),
        (["c/*"], ["c/*"], []),
    ],
)
def test_a_prefix_is_the_same_as_the_names_under_it(router, entries, enabled, unknown):
    for restrict in (False, True):
        by_prefix = router.classify("pay this bill", entries, restrict=restrict, top_k=9)
        by_name = router.classify("pay this bill", enabled, restrict=restrict, top_k=9)
        assert (by_prefix.candidates, by_prefix.unknown_domains) == (by_name.candidates, unknown)
    assert sorted(each.domain for each in by_prefix.candidates) == enabled


def test_a_lesson_under_a_prefix_holds_and_survives_a_rename(router, tmp_path):
    router.feedback("settle up with Ann", "b/pay", learn=True, enabled_domains=["b/*"])
    router.rename("b/pay", "b/settle")
    router.save(tmp_path / "file")
    loaded = Router.load(tmp_path / "file")
    assert loaded.classify("settle up with Ann", ["b/*"]).domain == "b/settle"
    assert loaded.classify("settle up with Ann").domain != "b/settle"
    assert list(loaded.domains) == list(router.domains)
    with pytest.raises(InputError, match="no domain named 'b/pay'"):
        router.rename("b/pay", "other")


def test_exact_names_come_first_but_reach_no_private_tool(router):
    found = router.classify("c__stop, a/deep/get a0/pay").candidates
    assert [each.domain for each in found] == ["c/stop", "a/deep/get", "a0/pay"]
    assert router.classify("pay", ["b/*"], top_k=1).domain == "b/pay"
    assert "b/pay" not in [each.domain for each in router.classify("b/pay", top_k=9).candidates]
    assert router.classify("will the rain stop in Oslo").confidence != 0.99


def test_a_second_right_tool_does_not_take_the_example_from_the_first(router, tmp_path):
    text, names = "tip the band and end the show", ["a0/pay", "c/stop"]
    router.feedback(text, names[0], learn=True)
    assert router.feedback(text, names, learn=True, predicted="c/stop").correct
    router.save(tmp_path / "file")
    loaded = Router.load(tmp_path / "file")
    assert {each.domain for each in loaded.classify(text, top_k=2).candidates} == set(names)
    assert loaded.classify("use c__stop now").confidence == 0.99
    with pytest.raises(InputError, match="no domain named 'gone'"):
        router.feedback(text, ["c/stop", "gone"])
