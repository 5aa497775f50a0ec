"""Tests, the replay of traffic, and who and why, in a real browser."""

from playwright.sync_api import expect

from tests.browsing import MARKUP, PHONE, apply, assert_fits_and_stays_text, go, press
from tests.routers import new_router
from tests.utterances import PLANTS


def test_a_preview_shows_moves_and_failed_tests_and_a_version_its_reason(shared_service, page):
    shop = new_router(shared_service, "releasing", ["rides", "laundry"], traffic_days=1)
    try:
        shop.classify(f"water my plants {MARKUP}")
        page.set_viewport_size(PHONE)
        page.goto(f"{shop.url}/#domains")
        go(page, "Add a domain")
        page.get_by_label("Name", exact=True).fill("plants")
        page.get_by_label("Examples", exact=True).fill("\n".join(PLANTS))
        page.get_by_label("Tests").fill("call me a cab")
        press(page, "Preview the effect")
        dialog = page.get_by_role("dialog")
        expect(dialog.get_by_role("row", name="call me a cab plants rides")).to_be_visible()
        expect(dialog.get_by_role("button", name="Apply")).to_have_count(0)
        press(dialog, "Cancel")

        page.get_by_label("Tests").fill("does my fern need water")
        press(page, "Preview the effect")
        expect(dialog).to_contain_text("1 message from out of scope to plants")
        expect(dialog).to_contain_text(MARKUP)
        assert_fits_and_stays_text(page)
        dialog.get_by_label("Why").fill(f"Gardeners & {MARKUP}")
        apply(page)
        go(page, "Edit")
        expect(page.get_by_label("Tests")).to_have_value("does my fern need water\n")
        page.get_by_label("Tests").fill("does my fern need water\nwater the roses")
        press(page, "Preview the effect")
        apply(page)
        assert shop.get("/domains/plants")["tests"] == [
            "does my fern need water",
            "water the roses",
        ]

        go(page, "Versions")
        expect(page.get_by_role("row").filter(has_text=f"Gardeners & {MARKUP}")).to_contain_text(
            "by admin"
        )
        page.get_by_text("Recent jobs and previews").click()
        expect(page.get_by_role("row").filter(has_text="rejected")).to_contain_text("by admin")
        assert_fits_and_stays_text(page)
    finally:
        shared_service.write("DELETE", "/routers/releasing")
