"""A simulated reviewer who follows the first page, with the keyboard alone or with the mouse alone."""


class Keys:
    def __init__(self, user, truth):
        self.user, self.truth = user, truth

    def take_next_step(self):
        """Returns the command that the first page offered."""
        user = self.user
        user.until_idle()
        self.go_to_start()
        user.until_page_is_idle()
        command = user.page.next_step.command
        self.press_next_step()
        return command

    def choose_proposed(self, wanted):
        user, rows = self.user, self.user.dialog.rows
        user.until(lambda: rows.count)
        for place, proposed in enumerate(rows.proposed):
            if proposed.tag in wanted:
                self.toggle(rows, place)
        self.confirm()

    def finish_image(self):
        user, rows = self.user, self.user.page.rows
        user.until(lambda: rows.ticks)
        ticks = rows.ticks
        for place, (tag, answer) in enumerate(list(ticks.answers.items())):
            if (answer == "yes") != (tag in self.truth[ticks.checklist.image]):
                self.toggle(rows, place)
        while rows.ticks is ticks:
            self.press_finish()

    def review_card(self):
        pair = self.user.page.pair()
        self.answer("yes" if pair.tag in self.truth[pair.image] else "no")

    def export(self):
        user = self.user
        self.open_export()
        user.until(lambda: user.dialog.plan)
        out = user.dialog.out.path()
        self.confirm()
        user.until(lambda: not user.dialog)
        return out

    def go_to_start(self):
        self.user.press("Ctrl+1")

    def go_to_review(self):
        self.user.press("Ctrl+2")

    def press_next_step(self):
        self.user.press("Return")

    confirm = press_finish = press_next_step

    def toggle(self, rows, place):
        steps = place - rows.current
        self.user.press(*["Down" if steps > 0 else "Up"] * abs(steps), "Space")

    def answer(self, answer):
        self.user.press(answer[0].upper())

    def open_export(self):
        self.user.press("Ctrl+E")


class Mouse(Keys):
    def go_to_start(self):
        self._turn_to("Start", "overview")

    def go_to_review(self):
        self._turn_to("Review", "by_tag")

    def press_next_step(self):
        self.user.click(self.user.page.next_step.button)

    def confirm(self):
        self.user.click(self.user.dialog.confirm_button)

    def press_finish(self):
        self.user.click(self.user.page.done)

    def toggle(self, rows, place):
        self.user.click(rows.viewport(), self._scrolled_to(rows, place).center())

    def answer(self, answer):
        grid = self.user.page.grid
        self.user.click(
            grid.viewport(), grid.buttons_of(self._scrolled_to(grid, grid.current))[answer].center()
        )

    def open_export(self):
        self._turn_to("Export", "hand_over")
        self.user.click(self.user.page.export)

    def _turn_to(self, place, page):
        self.user.click(self.user.workspace.bar.places[place])
        self.user.click(self.user.workspace.bar.pages[page])

    def _scrolled_to(self, view, place):
        bar, box = view.verticalScrollBar(), view.box_of(place)
        bar.setValue(bar.value() + min(box.top(), max(box.bottom() - view.viewport().height() + 1, 0)))
        self.user.settle()
        return view.box_of(place)
