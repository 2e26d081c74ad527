"""What `Rush` needs of a browser, done by Playwright."""


class Chromium:
    def __init__(self, page):
        self.page = page

    def add_cookies(self, url, cookies):
        self.page.context.add_cookies([{"name": name, "value": value, "url": url} for name, value in cookies.items()])

    def go_to(self, url):
        self.page.goto(url)

    def open_behind(self, url):
        self.page.context.new_page().goto(url)
        self.page.bring_to_front()

    def wait_for(self, function, *arguments):
        """The first true value of that JavaScript function."""
        return self.page.wait_for_function(f"(given) => ({function})(...given)", arg=list(arguments)).json_value()

    def click(self, x, y, times):
        self.page.mouse.click(x, y, click_count=times)

    def type(self, text):
        self.page.keyboard.type(text)

    def hold(self, modifier, key):
        self.page.keyboard.press(f"{modifier}+{key}")
