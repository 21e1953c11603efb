from dataclasses import replace

import tagfix
from sidecar_collection import make_sidecars
from tagfix.formats import read_stamped
from tagfix.keys import images_of, tags_of


def answers(project):
    state = project._store.state
    paths, found = state.catalog.images.paths, {}
    for name, own in state.catalog.annotations.items():
        pairs = own.today(state.given.edits)
        found[name] = {
            paths[image]: [state.tags.names[tag] for tag in tags_of(pairs[images_of(pairs) == image])]
            for image in own.images
        }
    return found


def test_each_annotators_answers_are_stored_and_follow_a_rename(tmp_path):
    folder = make_sidecars(tmp_path / "photos", {"a": "dog", "b": "cat"})
    given = {"ann": {"a.png": ("dog",), "b.png": ()}, "bob": {"a.png": ("cat",)}}
    with tagfix.open(folder) as project:
        collection, stamp = read_stamped(project._store.source, tagfix.Progress())
        read = replace(collection, annotations=given), stamp
        project._store.refresh(tagfix.Progress(), read)
        project.vocabulary.rename("dog", "hound")
        project._store.refresh(tagfix.Progress(), read)
    with tagfix.open(folder, refresh=False) as project:
        assert answers(project) == {"ann": {"a.png": ["hound"], "b.png": []}, "bob": {"a.png": ["cat"]}}
