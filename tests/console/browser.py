"""An operator at the browser."""

from playwright.sync_api import expect

from tests.harness import leaks


class Operator:
    def __init__(self, page, world, url):
        self.page, self.world, self.url = page, world, url

    def go(self, path):
        self.page.goto(self.url + path)

    def press(self, name, role="button"):
        with self.page.expect_navigation():
            self.page.get_by_role(role, name=name, exact=True).first.click()
        assert leaks.found_in(self.page.content(), leaks.private_values(self.world)) == []

    def open(self, *names):
        for name in names:
            self.press(name, "link")

    def search(self, text):
        self.page.get_by_label("Search by id, email or phone").fill(text)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def filter(self, by, choice):
        self.page.locator("summary", has_text=by).click()
        with self.page.expect_navigation():
            self.page.locator(".filter[open]").get_by_text(choice).click()

    def sees(self, text, within="main"):
        expect(self.page.locator(within).first).to_contain_text(text, use_inner_text=True)
