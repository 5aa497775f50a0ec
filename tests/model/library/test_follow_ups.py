"""A follow-up means little without its context, so nothing may learn from its text."""

from hotroute.model.review.result import Review
from tests.model.library.test_deferring import CITIES, DAYS, in_front

CONTEXT = {"domain": "weather", "utterance": "what is the weather in Oslo"}


def test_feedback_on_a_follow_up_changes_nothing(demo, caplog):
    before = demo.definitions()
    verdict = demo.feedback("and for Paris?", "weather", context=CONTEXT, learn=True)
    assert verdict.follow_up and demo.definitions() == before and "not learnt" in caplog.text
    whole = "tell me whether I should pack an umbrella for my trip"
    assert not demo.feedback(whole, "weather", context=CONTEXT).follow_up


def test_follow_ups_form_no_group_and_their_context_follows_a_rename(demo):
    texts = [f"and for {city}?" for city in CITIES] + [f"and on {day}?" for day in DAYS]
    texts += [f"{n} of them please" for n in ("two", "three", "four", "five", "six")]
    whole = [e for domain in demo.definitions() for e in domain["examples"][:2]]
    others = [f"{text} now" for text in whole]
    found = demo.review([*others, *({"utterance": t, "context": CONTEXT} for t in texts)])
    follow_ups = {item.utterance for item in found.items if item.follow_up}
    assert follow_ups and follow_ups.isdisjoint(Review(groups=found.groups).texts())
    assert follow_ups & set(Review(groups=demo.review([*others, *texts]).groups).texts())
    moved = found.renamed({"weather": "sky"}).items
    assert {item.context.domain for item in moved if item.context} == {"sky"}


def test_with_a_context_only_a_switch_is_a_lesson_and_every_answer_is_a_check(demo):
    router = in_front(demo)
    for text, domain in [("and for Paris?", "weather"), ("for two", None), ("some jazz", "music")]:
        ticket = router.classify(text, context=CONTEXT).ticket
        router._deferring.take_back(ticket, text, domain)
    entry, lessons = router._deferring.auditor.take()
    assert len(entry.checks) == 3 and [lesson.utterance for lesson in lessons] == ["some jazz"]


def test_a_function_that_takes_only_a_text_is_not_asked_about_a_follow_up(demo):
    asked = []
    chat = in_front(demo, lambda text: asked.append(text) or "weather").conversation()
    chat.classify(CONTEXT["utterance"])
    answer = chat.classify("and for Paris?")
    assert (answer.domain, answer.defer, asked) == ("weather", False, [CONTEXT["utterance"]])
