import shutil
from html.parser import HTMLParser

import pytest

import tagfix
from harbour import AMPERSAND, MARKUP, OWN_VIEW, Harbour
from tagfix_app.cli.app import run_command


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.attributes, self.texts = [], set(), []
        self.feed(source)

    def handle_starttag(self, element, attributes):
        self.elements.append(element)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_stands_alone_and_shows_users_text_as_typed(tmp_path):
    (tmp_path / "R&D's").mkdir()
    harbour = Harbour(tmp_path / "R&D's")
    with harbour.open() as project:
        harbour.learn(project, views=("image", OWN_VIEW))
        harbour.answer(project, project.suggestions(limit=10))
        harbour.learn(project, views=("image", OWN_VIEW))
        source = project.inspector.report_html()
        additions = len(project.suggestions(action="add"))
    page = Page(source)
    assert {MARKUP, AMPERSAND, OWN_VIEW, "R&D's/metadata.jsonl"} <= set(page.texts)
    assert not {"b", "i", "script", "link"} & set(page.elements)
    assert "href" not in page.attributes
    assert source.count("src=") == source.count('src="data:image/jpeg') > 0
    assert "url(" not in source
    assert not [text for text in page.texts if "nan" in text]
    assert page.elements.count("svg") == 6
    assert page.texts[page.texts.index("additions to review") - 1] == str(additions)


@pytest.mark.parametrize("method", tagfix.Settings.METHODS)
def test_the_command_writes_a_report_for_every_method(harbour, method):
    with harbour.open() as project:
        harbour.learn(project, method=method)
    run_command(["report", str(harbour.folder), "--out", str(harbour.folder / "report.html")])
    page = Page((harbour.folder / "report.html").read_text("utf-8"))
    assert {"Sign changes", "text against image", "No suggestion has been reviewed yet."} <= set(page.texts)


def test_a_collection_too_small_to_learn_from_gets_a_report(tmp_path):
    harbour = Harbour(tmp_path, count=3)
    with harbour.open() as project:
        harbour.learn(project)
        assert "too few examples" in Page(project.inspector.report_html()).texts
        assert "too few examples" in project.inspector.explain("000.png", "water").note


def test_there_is_no_report_before_the_first_iteration(harbour):
    with harbour.open() as project, pytest.raises(tagfix.TagfixError, match="nothing has been learned"):
        project.inspector.report_html()


def test_the_report_leads_with_the_changes_and_the_audit(harbour, project):
    first, second, *_ = project.suggestions(action="add", tag="boat")
    before = project.tags()[2]
    project.review([first.accepted(), second.accepted("bulk")])
    texts = Page(project.inspector.report_html()).texts
    row = texts.index(before.name)
    assert texts[row + 1 : row + 5] == [str(before.count), str(before.count + 2), "+1 −0", "+1 −0"]
    assert texts.count("Not measured") == 2

    harbour.answer(project, project.start_audit(60).questions)
    page = Page(project.inspector.report_html(thumbnails=False))
    assert str(project.audits()[0]) in page.texts
    assert "Not measured" not in page.texts
    assert page.texts.index("Audit") < page.texts.index("How the learning went")
    assert "img" not in page.elements

    project.review([project.suggestions()[0].accepted()])
    assert Page(project.inspector.report_html()).texts.count("Not measured") == 2


def test_lost_iterations_break_neither_the_report_nor_why(harbour):
    with harbour.open() as project:
        harbour.learn(project, 2)
    shutil.rmtree(project.folder / "iterations")
    with harbour.open() as project:
        assert "Before and after" in Page(project.inspector.report_html()).texts
        assert "are gone" in project.inspector.explain("000.png", "boat").note
        harbour.learn(project, reset=True)
        assert Page(project.inspector.report_html()).texts.count("Its files are gone.") == 2
        assert project.inspector.explain("000.png", "boat").presence > 0.5


def test_an_iteration_whose_model_was_dropped_explains_what_is_stored(harbour, project):
    before = project.inspector.explain("000.png", "boat")
    harbour.learn(project)
    project.free_space()
    after = project.inspector.explain("000.png", "boat", 1)
    assert (after.presence, after.views) == (before.presence, before.views)
    assert "no longer kept" in after.note


def test_the_report_names_no_removed_tag_and_no_excluded_image(harbour, project):
    for image, tag in enumerate(["deleted", "first name", "taken off", "on the excluded", "misspelt"]):
        project.review([tagfix.Verdict(f"00{image}.png", tag, "yes")])
    project.start_audit(5, tag="taken off")
    harbour.learn(project)
    project.vocabulary.rename("first name", "second name")
    project.vocabulary.rename("misspelt", "spelt well")
    project.vocabulary.delete(["deleted", "second name"])
    project.review([tagfix.Verdict("002.png", "taken off", "no")])
    assert "003.png" in project.inspector.report_html()
    project.exclude(["003.png"])
    page = project.inspector.report_html()
    private = ("deleted<", "first name", "second name", "taken off", "on the excluded", "003.png", "misspelt")
    assert [text for text in private if text in page] == []
    assert {"(a former name)", "spelt well", "(a removed tag) × 2"} <= set(Page(page).texts)
