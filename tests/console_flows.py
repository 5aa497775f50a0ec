"""Every way in which the console writes, for the tests of double clicks, reloads and outages."""

import itertools
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import expect

from tests.browsing import ask, choose_file, press, proxy
from tests.utterances import LAUNDRY, PARCELS, PLANTS, RIDES

SETTINGS = {"traffic_days": 1, "no_auto_rebuild": True}
DOMAINS = {"rides": RIDES, "laundry": LAUNDRY, "plants": PLANTS}
MESSAGES = ["a cab for Jane Quimby", "is the washer free", "does my fern need more sun"]
PIZZA = ["order a pizza", "a large margherita please", "is my pizza on its way"]


class Bot:
    """A router of its own for one test, which starts as a copy of `default`."""

    def __init__(self, replicas, address, name):
        self.replicas, self.service = replicas, replicas[0]
        self.name, self.url = name, f"{address}routers/{name}/"
        self.service.write("POST", "/routers/default/copy", {"to": name})

    def get(self, path, **parameters):
        return self.service.get(f"/routers/{self.name}{path}", **parameters)

    def write(self, method, path, body=None):
        return self.service.write(method, f"/routers/{self.name}{path}", body)

    def log(self, utterances):
        items = [{"utterance": utterance} for utterance in utterances]
        path = f"/routers/{self.name}/traffic"
        self.service.http.post(path, json={"items": items}).raise_for_status()

    def version(self):
        return self.get("/versions", limit=1)["versions"][0]["version"]

    def examples(self):
        """The texts of each domain."""
        names = [domain["name"] for domain in self.get("/domains")["domains"]]
        stored = {name: self.get(f"/domains/{name}")["examples"] for name in names}
        return {
            name: [each if isinstance(each, str) else each["utterance"] for each in examples]
            for name, examples in stored.items()
        }


@contextmanager
def bots_of(*replicas):
    """A function that makes a new `Bot`, behind a proxy that asks these replicas in turn."""
    replicas[0].add_all([{"name": name, "examples": texts} for name, texts in DOMAINS.items()])
    numbers = itertools.count()
    with proxy(*replicas) as address:
        yield lambda: Bot(replicas, address, f"bot{next(numbers)}")


@dataclass(frozen=True)
class Flow:
    start: Callable
    """Given the page and the bot, it goes as far as the button that writes.

    It returns that button, and a function that says whether the write has taken effect.
    """
    source: str
    """The file that sends the write."""
    request: str
    done: str
    after_reload: str | None


FLOWS = {}


def flow(source, request, done="is live", after_reload="Done."):
    def register(start):
        FLOWS[start.__name__] = Flow(start, source, request, done, after_reload)
        return start

    return register


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def in_dialog(page, name="Apply"):
    return button(page.get_by_role("dialog"), name)


def previewed(page, name="Apply"):
    """By a double click, which must open one preview and press nothing in it."""
    button(page, "Preview the effect").dblclick()
    return in_dialog(page, name)


@flow("editor.js", "POST domains")
def add(page, bot):
    page.goto(f"{bot.url}#domains/new")
    page.get_by_label("Name", exact=True).fill("pizza")
    page.get_by_role("textbox", name="Examples").fill("\n".join(PIZZA))
    return previewed(page), lambda: bot.examples().get("pizza") == PIZZA


@flow("editor.js", "PATCH domains/plants")
def edit(page, bot):
    page.goto(f"{bot.url}#domains/edit/plants")
    lines = [*PLANTS[1:], "prune the hedge"]
    page.get_by_role("textbox", name="Examples").fill("\n".join(lines))
    return previewed(page), lambda: bot.examples()["plants"] == lines


@flow("domain.js", "DELETE domains/plants")
def delete(page, bot):
    page.goto(f"{bot.url}#domains/show/plants")
    button(page, "Delete").dblclick()
    return in_dialog(page, "Delete"), lambda: "plants" not in bot.examples()


@flow("moving.js", "PATCH domains/plants")
def rename(page, bot):
    page.goto(f"{bot.url}#domains/rename/plants")
    page.get_by_label("New name").fill("garden")
    return previewed(page), lambda: bot.examples().get("garden") == PLANTS


@flow("moving.js", "POST domains/plants/merge")
def merge(page, bot):
    page.goto(f"{bot.url}#domains/merge/plants")
    page.get_by_label("Into the domain").fill("LAUNDRY")
    return previewed(page), lambda: bot.examples() == {"rides": RIDES, "laundry": LAUNDRY + PLANTS}


@flow("upload.js", "POST domains/batch")
def import_anyway(page, bot):
    page.goto(f"{bot.url}#domains/upload")
    choose_file(page, ["text,label", *(f"{text},rides" for text in RIDES[:3])])
    return previewed(page, "Apply anyway"), lambda: bot.examples()["rides"] == RIDES[:3]


@flow("versions.js", "POST versions/1/restore")
def restore(page, bot):
    bot.write("DELETE", "/domains/plants")
    page.goto(f"{bot.url}#versions")
    button(page, "Restore version 1").dblclick()
    return in_dialog(page, "Restore"), lambda: bot.examples() == DOMAINS


@flow("versions.js", "PUT domains/plants")
def restore_only_this(page, bot):
    bot.write("POST", "/domains/batch", {"delete": ["plants", "laundry"]})
    page.goto(f"{bot.url}#versions")
    press(page, "Restore version 1")
    button(page, "Restore only plants").dblclick()
    return in_dialog(page), lambda: bot.examples() == {"rides": RIDES, "plants": PLANTS}


def counted(bot):
    """The feedback that the replicas have counted for this router."""
    return sum(
        float(line.rpartition(" ")[2])
        for replica in bot.replicas
        for line in replica.http.get(f"/routers/{bot.name}/metrics").text.splitlines()
        if line.startswith("hotroute_feedback_total")
    )


@flow("judge.js", "POST feedback", "Counted as right", after_reload=None)
def rightly_refused(page, bot):
    page.goto(bot.url)
    page.get_by_label("Answer only these").check()
    answer = ask(page, "who wrote Middlemarch")
    return button(answer, "Rightly refused"), lambda: counted(bot) == 1


@flow("judge.js", "POST feedback", "Learnt as an example")
def teach(page, bot):
    page.goto(bot.url)
    teaching = button(ask(page, "call me a taxi"), "Should be this: plants")
    return teaching, lambda: bot.examples()["plants"] == [*PLANTS, "call me a taxi"]


def open_review(page, bot, messages):
    bot.log(messages)
    bot.write("POST", "/review")
    page.goto(f"{bot.url}#review")
    expect(page.get_by_label("Queue")).to_be_focused()
    return page.get_by_label("Queue").locator(".utterance").inner_text()


@flow("queue.js", "POST feedback/batch")
def labels(page, bot):
    text = open_review(page, bot, MESSAGES)
    page.keyboard.type("dplants\n")
    return button(page, "Apply 1 label"), lambda: bot.examples()["plants"] == [*PLANTS, text]


@flow("queue.js", "POST domains")
def domain_of_a_message(page, bot):
    open_review(page, bot, MESSAGES)
    page.get_by_label("Another domain").fill("pizza")
    button(page, "New domain").dblclick()
    return in_dialog(page), lambda: "pizza" in bot.examples()


def open_group(page, bot, name):
    open_review(page, bot, [*MESSAGES, *PARCELS[::10]])
    page.get_by_label("Missing domains").locator("summary").first.click()
    page.get_by_label("Domain name").fill(name)
    return bot.get("/review")["groups"][0]["utterances"]


@flow("groups.js", "POST domains")
def group_as_a_domain(page, bot):
    texts = open_group(page, bot, "parcels")
    return previewed(page), lambda: bot.examples().get("parcels") == texts


@flow("groups.js", "PATCH domains/plants")
def group_into_a_domain(page, bot):
    texts = open_group(page, bot, "Plants")
    return previewed(page), lambda: bot.examples() == DOMAINS | {"plants": PLANTS + texts}


def search_to_erase(page, bot, name):
    page.goto(f"{bot.url}#review/erase")
    page.get_by_label("Text that they hold").fill("jane quimby")
    return previewed(page, name)


@flow("erase.js", "DELETE traffic", "No logged message holds")
def erase(page, bot):
    bot.log(MESSAGES)
    return search_to_erase(page, bot, "Erase"), lambda: bot.get("/traffic")["kept"] == 2


@flow("erase.js", "DELETE traffic?learnt")
def erase_learnt(page, bot):
    learnt = {"utterance": MESSAGES[0], "source": "feedback"}
    bot.write("PATCH", "/domains/rides", {"add_examples": [learnt]})
    search_to_erase(page, bot, "Also the learnt examples…").dblclick()
    return in_dialog(page, "Erase for good"), lambda: bot.examples() == DOMAINS


@flow("routerlist.js", "PUT routers/")
def make_a_router(page, bot):
    page.goto(f"{bot.url}#routers")
    page.get_by_label("Name", exact=True).fill(name := f"{bot.name}-new")
    return previewed(page), lambda: bot.service.http.get(f"/routers/{name}").is_success


@flow("review.js", "POST review", "Read 3 messages", after_reload=None)
def review_now(page, bot):
    bot.log(MESSAGES)
    page.goto(f"{bot.url}#review")
    return button(page, "Review now"), lambda: bot.get("/review")["messages"] == 3
