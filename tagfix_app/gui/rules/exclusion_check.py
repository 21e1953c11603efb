"""Asks about the images that most likely have both tags of a suspected exclusion."""

import tagfix
from tagfix.review import Question
from tagfix_app.gui.audit.question_view import Questions
from tagfix_app.gui.shell.controller import Controller


class ExclusionCheck(Questions):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.rule: tagfix.Rule | None = None
        self._earlier_steps = 0

    def start(self, rule: tagfix.Rule) -> None:
        self.rule, self._earlier_steps = rule, len(self._controller.project.history.steps())
        self.follow(resume=True)

    def follow(self, resume: bool = False) -> None:
        """Each answer may end the check, or bring another question."""
        project, rule = self._controller.project, self.rule
        if rule is None or not {rule.tag, rule.other} <= self._controller.session.tags.keys():
            self.left.emit()
            return
        steps = project.history.steps()[self._earlier_steps :]
        answers = {(each.image, each.tag): each.present for step in steps for each in step.verdicts[:1]}
        answered = [Question(*pair, answer) for pair, answer in answers.items()]
        self.show_questions([*answered, *project.rules.questions([rule])], resume=resume)
