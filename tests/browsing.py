"""What the browser tests share: steps on the console's pages, and a proxy in front of a service."""

import itertools
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="alert(1)">'
PHONE = {"width": 360, "height": 740}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def ask(page, utterance):
    """The answer, once it is this utterance's."""
    page.get_by_label("Utterance").fill(utterance)
    page.keyboard.press("Enter")
    answer = page.get_by_label("Answer", exact=True)
    expect(answer.locator(".utterance")).to_contain_text(utterance)
    return answer


def apply(page, label="Apply"):
    dialog = page.get_by_role("dialog")
    press(dialog, label)
    expect(dialog.get_by_text("is live")).to_be_visible()
    press(dialog, "Close")


def choose_file(page, rows):
    file = {"name": "bot.csv", "mimeType": "text/csv", "buffer": "\n".join(rows).encode()}
    page.get_by_label("File", exact=True).set_input_files(file)


def kept_by_tab(page):
    """All that the page shows, holds in its fields, or has stored in the browser."""
    return page.evaluate(
        """() => JSON.stringify([document.body.textContent, sessionStorage, localStorage,
          [...document.querySelectorAll("input, textarea")].map((each) => each.value)])"""
    )


def tab_to(page, target):
    """Moves the focus there with the Tab key alone."""
    expect(target).to_be_visible()
    for _ in range(100):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {target}")


def assert_fits_and_stays_text(page):
    """Nothing is wider than the window or its dialog, and `MARKUP` made no element."""
    too_wide = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator("html, dialog, dialog > div").evaluate_all(too_wide) == 0
    assert page.locator("img[onerror]").count() == 0


def broken_words(page):
    """The words on the page that run over two lines."""
    return page.evaluate(
        r"""() => {
          const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
          const [range, broken] = [new Range(), []];
          while (texts.nextNode()) {
            for (const { 0: word, index } of texts.currentNode.data.matchAll(/\p{L}+/gu)) {
              range.setStart(texts.currentNode, index);
              range.setEnd(texts.currentNode, index + word.length);
              const lines = new Set([...range.getClientRects()].map(({ top }) => top));
              if (lines.size > 1) broken.push(word);
            }
          }
          return broken;
        }"""
    )


@contextmanager
def proxy(*replicas, prefix="/tools/router/"):
    """The address under which it serves them in turn. A request outside the prefix fails."""
    outside, turns = [], itertools.cycle([replica.url for replica in replicas])
    assets = {}  # Each of the console's files is fetched once, which makes a page load faster.

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def forward(self):
            if not self.path.startswith(prefix):
                outside.append(self.path)
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asset = self.path.partition("/console/")[2]
            try:
                reply = assets.get(asset) or self.ask_a_replica(body)
            except httpx.TransportError:
                return self.send_error(502)
            if asset and reply.is_success:
                assets[asset] = reply
            self.send_response(reply.status_code)
            for header in reply.headers.items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(reply.content)

        def ask_a_replica(self, body):
            url = f"{next(turns)}/{self.path.removeprefix(prefix)}"
            return upstream.request(self.command, url, content=body, headers=self.headers.items())

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

        def handle(self):
            with suppress(ConnectionError):  # The page was closed.
                super().handle()

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with (
        httpx.Client(timeout=60, trust_env=False) as upstream,
        Server(("127.0.0.1", 0), Handler) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()
    assert not outside
