"""Drive a displayed studio with Playwright, as a user would."""

import re

from playwright.sync_api import expect

REVIEW = "The acting is awful and the plot is boring, but the music is wonderful."


class StudioPage:
    def __init__(self, page, index=0):
        self.page, self.root = page, page.locator(".steerlib-studio").nth(index)
        self.textarea = self.root.get_by_label("Text", exact=True)

    def locate(self, name, selector=""):
        return self.root.locator(f".steerlib-{name} {selector}")

    def locate_word(self, pane, word):
        return self.locate(pane, "[data-offset]").filter(has_text=word).first

    def enter_text(self, text):
        """Replace the text without leaving the box, and wait for both rewrites."""
        self.textarea.fill(text)
        expect(self.locate("scores")).to_have_text(text)
        self.wait_for_rewrite()

    def wait_for_rewrite(self):
        expect(self.locate("progress")).to_contain_text("Rewritten")
        expect(self.locate("stale")).to_have_count(0)
        expect(self.locate("replacement")).not_to_contain_text("pending")

    def click_word(self, word, pane="scores"):
        self.locate_word(pane, word).click()
        expect(self.locate("scores", ".steerlib-selected")).to_have_text(word)
        expect(self.locate("word", "option:checked")).to_contain_text(word)
        self.wait_for_rewrite()

    def select_option(self, name, prefix):
        pattern = re.compile("^" + prefix.replace(" ", r"\s"))  # options have no-break spaces
        option = self.locate(name, "option").filter(has_text=pattern).first
        self.locate(name, "select").select_option(element=option.element_handle())

    def locate_handle(self, name):
        return self.locate(name, ":is(.noUi-handle, .ui-slider-handle)")

    def drag_slider(self, name, fraction):
        """Drag a slider's handle to `fraction` of its range; 0 and 1 overshoot the ends."""
        self.locate_handle(name).hover()
        track = self.locate(name, ".slider").bounding_box()
        self.page.mouse.down()
        x = track["x"] - 12 + fraction * (track["width"] + 24)
        self.page.mouse.move(x, track["y"] + track["height"] / 2, steps=3)
        self.page.mouse.up()

    def read_clean_text(self):
        checkbox = self.root.get_by_label("Clean text")
        checkbox.check()
        text = self.root.get_by_label("Edited text").input_value()
        checkbox.uncheck()
        expect(self.locate("diff")).to_be_visible()
        return text
