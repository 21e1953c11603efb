"""The way in: `open` a collection, then run, look at suggestions, review and export.

`Project` hands each call to its feature's door. A door imports a name only when it is first used, so the
window shows a collection without waiting for SciPy and the learner.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack
from weakref import WeakValueDictionary

from tagfix import (
    audit,
    checklist,
    duplicates,
    editing,
    explain,
    export,
    learning,
    likeness,
    model,
    notebook,
    places,
    review,
    rules,
    search,
    splits,
    store,
    team,
    vocabulary,
)
from tagfix.cluster import open_workers
from tagfix.collection import Problem, ReadOptions
from tagfix.errors import TagfixError
from tagfix.lazy_list import Records
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store import lookup

if TYPE_CHECKING:
    from tagfix.audit import Audit, ErrorsLeft, NewBatch, NextStep, SpotCheck, Status
    from tagfix.checklist import Checklist, Checklists
    from tagfix.duplicates import DuplicateGroup, ExclusionCandidate, Leaks
    from tagfix.editing import Editor, Image, Images, ImageSet, Tag
    from tagfix.explain import Inspector
    from tagfix.export import ExportPlan, Restored
    from tagfix.learning import Engine, PredictedTag
    from tagfix.likeness import CollectionMap, Likeness
    from tagfix.model import Assumption
    from tagfix.notebook import Snapshot
    from tagfix.places import Locator, Place
    from tagfix.review import DoubtfulPicture, History, Review, SuggestionFilter, Suggestions, Verdict
    from tagfix.rules import Rules
    from tagfix.search import Matches, Searcher
    from tagfix.store import Iteration, Space, Store
    from tagfix.team import Team
    from tagfix.vocabulary import ProposedTag, Split, Synonym, Vocabulary

AnyPath = str | os.PathLike[str]
_OPEN_FRAMES: WeakValueDictionary[Path, Project] = WeakValueDictionary()
"""A notebook's cell that is run again opens its frame again, and nothing has closed the earlier project."""


def open(
    collection: AnyPath | Any,
    *,
    project: AnyPath | None = None,
    options: ReadOptions | None = None,
    read_only: bool = False,
    refresh: bool = True,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    move_project: bool = False,
) -> Project:
    """Open a folder, a tag file or a frame, and its project, which is made on first use.

    collection: a path, a frame of pandas or Polars, or a `Dataset` of Hugging Face or FiftyOne.
    project: the project folder, by default in the user's data folder, or under `TAGFIX_PROJECTS`.
    read_only: store nothing, so that it works while another tagfix has the project open.
    refresh: false shows a known collection at once, as it last was, until `Project.refresh` is called.
    jobs, cluster: the most cores to use, or the address of a Dask scheduler.
    move_project: first move the `.tagfix/` of an earlier release out of the collection.
    """
    progress, options, snapshot = progress or Progress(), options or ReadOptions(), None
    folder = Path(project).absolute() if project else None
    if not isinstance(collection, str | os.PathLike):
        snapshot = notebook.Snapshot(notebook.frame_of(collection), folder, options, progress)
        if not read_only and (earlier := _OPEN_FRAMES.pop(snapshot.path, None)):
            earlier.close()
        snapshot.save()
        collection, options = snapshot.path, snapshot.reading_options
    with ExitStack() as undo:
        workers = open_workers(jobs, cluster, store.projects_home())
        undo.callback(workers.close)
        opened, whereabouts = store.open_store(
            Path(collection),
            folder,
            options,
            workers,
            progress,
            read_only=read_only,
            refresh=refresh,
            move_project=move_project,
        )
        undo.callback(opened.database.close)
        if not read_only and (note := splits.offer_to_bring_in(opened)):
            progress.note(note)
        undo.pop_all()
    made = Project(opened, whereabouts, snapshot)
    if snapshot and not read_only:
        _OPEN_FRAMES[snapshot.path] = made
    return made


class Project:
    """An open collection, made by `tagfix.open`. Every change is saved at once.

    One thread may run, refresh or export while another reads and reviews.
    """

    def __init__(self, opened: Store, whereabouts: list[str], snapshot: Snapshot | None = None) -> None:
        self._store, self._snapshot = opened, snapshot
        self._started_engine: Engine | None = None
        self.whereabouts = whereabouts
        """What the user should hear about where the project is kept, a sentence each."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the project, so that another tagfix can write to it."""
        self._store.workers.close()
        self._store.close()

    def open_window(self) -> None:
        """Show this project in the window, and go on with what was decided there once that is closed."""
        old, kept = self._store, (self.whereabouts, self._snapshot)
        old.close()
        try:
            notebook.show_window(self.source, self.folder)
        finally:
            new = store.Store(
                old.source, self.folder, old.database.read_only, old.workers, old.started_elsewhere
            )
            new.unprotected = old.unprotected
            vars(self).clear()  # The cached parts belong to the old store.
            Project.__init__(self, new, *kept)

    # The collection and its project

    @property
    def source(self) -> Path:
        """The tag file, or the folder where each image has its own."""
        return self._store.source.path

    @property
    def format(self) -> str:
        """The name of the source's format, as `--input-format` takes it."""
        return self._store.source.format

    @property
    def options(self) -> ReadOptions:
        """How the source is read."""
        return self._store.source.options

    @property
    def reading(self) -> str:
        """How the sidecars were understood, in a sentence. Empty for formats that leave no doubt."""
        return self._store.database.fact("reading") or ""

    @property
    def root(self) -> Path:
        """The folder that the images' paths are relative to."""
        return self._store.root

    @property
    def folder(self) -> Path:
        """The project folder."""
        return self._store.database.folder

    @property
    def is_inside_collection(self) -> bool:
        """Whether the collection still has the `.tagfix/` of an earlier release, which `open` can move."""
        return store.has_old_folder(self._store.home)

    @property
    def problems(self) -> Records[Problem]:
        """What could not be read or carried over, and the images that the last run could not use."""
        return Records(
            Problem, [*self._store.state.catalog.problems, *self._store.not_applied, *self._store.unusable]
        )

    def refresh(self, *, quick: bool = False, progress: Progress | None = None) -> bool:
        """Pick up images that were added, removed, moved or retagged, and say whether there were any.

        `quick` reads nothing if the images have the same names, and the other files the same sizes and times.
        """
        before, progress = self._store.state.catalog, progress or Progress()
        if not (quick and self._store.looks_unchanged(progress)):
            self._store.refresh(progress)
            if self._started_engine:
                self._started_engine.features.forget()
        return self._store.state.catalog is not before

    def space(self) -> Records[Space]:
        """What each part of the project folder takes on the disk."""
        return Records(store.Space, store.space_used(self._store))

    def free_space(self, *parts: str) -> int:
        """Delete these parts, by default the models of earlier iterations, and return the bytes gained."""
        with self._engine.alone():
            if "cache" in parts:
                self._engine.release_features()
                for holder in ("inspector", "_searcher", "_locator"):
                    vars(self).pop(holder, None)
                gc.collect()
            return store.free_space(self._store, parts or ("models",))

    # Learning

    @property
    def settings(self) -> Settings:
        """Those of the last run."""
        return self._store.settings

    @property
    def iterations(self) -> Records[Iteration]:
        """The oldest first."""
        return Records(store.Iteration, [stored.summary for stored in self._store.iterations.all])

    def run(
        self,
        iterations: int | None = None,
        *,
        reset: bool = False,
        tags: Sequence[str] | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> list[Iteration]:
        """Learn that many more iterations or, by default, until the weights settle (at most 5).

        `settings` are fields of `Settings`, and are remembered. Views and scores may be arrays, with a row
        for each of `images_of_rows`. `reset` starts the learning over and keeps the verdicts. `tags`
        relearns only those, once, and leaves the others as they are.
        Early suggestions may come before it returns, which is once every view has been learned from.
        """
        changed, progress = self._changed(settings), progress or Progress()
        learned = self._engine.run(changed, iterations, reset, tags, progress, "image_views" in settings)
        if tags is None:
            audit.renew_running_sample(self._store)
        return learned

    def planned_settings(self, **settings: Any) -> Settings:
        """Those that `run` would end with, also an encoder that joins by default."""
        changed = self._changed(settings)
        return changed if "image_views" in settings else learning.with_default_view(self._store, changed)

    def estimate_seconds(self, **settings: Any) -> float:
        """Roughly how long the features that are not cached yet will take."""
        return self._engine.features.estimate_seconds(self._store.state, self.planned_settings(**settings))

    def advice(self, **settings: Any) -> str | None:
        """Which other encoder or method did better in the benchmarks, on a collection like this one."""
        return learning.settings_advice(
            self._store.state, self.planned_settings(**settings), self._engine.features
        )

    def assumptions(self) -> Records[Assumption]:
        """What the last iteration took for granted, and why. `run(assume={name: False})` overrules one."""
        last = self._store.iterations.get()
        return Records(model.Assumption, model.from_rows(last.assumptions if last else ()))

    def predict(
        self,
        images: AnyPath,
        *,
        use: Sequence[str] | None = None,
        views: Mapping[str, AnyPath] | None = None,
        min_probability: float = 0.5,
        progress: Progress | None = None,
    ) -> Iterator[PredictedTag]:
        """Tag new images: a file, a folder, or a tag file that gives their text.

        `use` names the views to go by (all, by default). `views` supplies their own features.
        """
        supplied = _absolute(views or {})
        return learning.predict(
            self._engine, Path(images), supplied, use, min_probability, progress or Progress()
        )

    @cached_property
    def inspector(self) -> Inspector:
        """Why a change is suggested, and how the iterations went."""
        return explain.Inspector(self._engine)

    def locate(
        self, pairs: Iterable[tuple[str, str]], *, progress: Progress | None = None
    ) -> list[Place | None]:
        """Where each (image, tag) is seen. `None` where no place stands out, or the image has no regions."""
        return self._locator.locate(pairs, progress or Progress())

    # Review

    def suggestions(self, *, iteration: int | None = None, **query: Unpack[SuggestionFilter]) -> Suggestions:
        """The changes that an iteration (by default the last) suggests; none before the first.

        order: `likely` errors first (the default), the most `informative` questions first, or `similar`
            images together, among the likely ones and then among the others.
        min_probability: 0.5 for open likely ones, else none. Pairs under 0.01 are never listed.
        limit: at most so many.
        tag, action, image, folder, text, where: only those; as in `images` and `Suggestion`.
        among: only on these images.
        state: `open` (the default), `any`, `disputed` among reviewers, or another of `Suggestion.state`.
        disagreement: only those whose views disagree.
        copies: for the same change on the duplicates that were last found, `fold` lists only the first, and
            `gather` lists the others right after it.
        live: let the verdicts since the iteration move the chances, and rank a tag from `add_tag` at once.
            It needs features that are encoded already, and stores nothing.
        """
        state, stored, live = self._store.state, self._store.iterations.get(iteration), None
        if query.get("live"):
            tag = query.get("tag")
            live = self._engine.live.pairs(state, stored, None if tag is None else lookup.tag_id(state, tag))
        if query.get("order") == "similar":
            likely = review.select(self._store, state, stored, query | {"order": "likely"}, live)
            pairs = self._likeness.together(state, likely)
        else:
            pairs = review.select(self._store, state, stored, query, live)
        return review.Suggestions(state, pairs, stored, self.root, review.asks_questions(query))

    def checklists(
        self,
        count: int,
        *,
        folder: str | None = None,
        text: str | None = None,
        where: str | None = None,
        among: ImageSet | None = None,
    ) -> Checklists:
        """Those of the `count` unfinished images that teach the most. The filters are those of `images`."""
        return checklist.most_instructive(self._engine, self._likeness, count, folder, text, where, among)

    def checklist(self, image: str) -> Checklist:
        """The image's tags and its likeliest candidates, ticked as the model believes."""
        return checklist.for_image(self._engine, image)

    def finish(self, checklist: Checklist, present: Iterable[str], *, unsure: Iterable[str] = ()) -> Review:
        """Record a seen yes for each tag that is `present`, and a no for the other rows, as one step."""
        verdicts = self.with_copies(checklist.verdicts(present, unsure))
        return review.record(self._store, verdicts, label=f"Finish {checklist.image}")

    def review(self, verdicts: Iterable[Verdict] | Any) -> Review:
        """Record all the verdicts as one step, or none. A yes may bring in a new tag.

        They may be a frame with the columns of a verdict file: `image`, `tag` and `present`.
        """
        if not notebook.kind_of(verdicts):
            return review.record(self._store, list(verdicts))
        self._store.database.require_writer()
        with notebook.verdict_file(verdicts, self.folder) as file:
            return self.review_files(file)

    def review_files(self, *paths: AnyPath, encoding: str | None = None, settle: bool = False) -> Review:
        """Record the verdicts in these tables, all or none. `settle` makes them final."""
        return review.record_files(self._store, [Path(path) for path in paths], encoding, settle)

    @cached_property
    def history(self) -> History:
        """Undo, redo, and the verdicts so far."""
        return review.History(self._store)

    @cached_property
    def team(self) -> Team:
        """Shares for several reviewers, and the disputes among them."""
        return team.Team(self._store)

    def doubtful_pictures(self) -> Records[DoubtfulPicture]:
        """The files that may hold a picture on which something was decided, by path."""
        return Records(review.DoubtfulPicture, review.list_doubts(self._store))

    def same_picture(self, images: ImageSet) -> None:
        """Give these doubtful pictures the decisions that wait. It is one step to undo."""
        review.answer_doubts(self._store, images, same=True)

    def another_picture(self, images: ImageSet) -> None:
        """Take these off the list. The decisions stay with the earlier pictures, should those come back."""
        review.answer_doubts(self._store, images, same=False)

    # Browsing, searching and editing

    def images(
        self,
        *,
        tag: str | None = None,
        folder: str | None = None,
        text: str | None = None,
        where: str | None = None,
        among: ImageSet | None = None,
        order: str = "folder",
    ) -> Images:
        """With the verdicts and edits applied.

        text: is looked for in the text and the path.
        where: a query, such as `dog -animals`.
        among: only these paths.
        order: by `folder` and then name, by file `name`, the latest `date` first, the fewest `tags` first,
            the most likely `errors` first, or `similar` ones together.
        """
        likeness_ranks = self._likeness.ranks(self._store.state) if order == "similar" else None
        return editing.list_images(self._store, tag, folder, text, where, among, order, likeness_ranks)

    def map(self, *, progress: Progress | None = None) -> CollectionMap:
        """The images laid out by likeness. It first computes the features that are missing."""
        return self._likeness.map(self.settings, progress or Progress())

    def image(self, path: str) -> Image:
        """One image by its path, with the verdicts and edits applied."""
        state = self._store.state
        return editing.describe_image(state, lookup.image_id(state.catalog.images, self.root, path))

    def images_of_rows(self) -> Sequence[str | None]:
        """The image of each row of the frame, or `None` if it is left out. Of files, those of `images`."""
        return self._snapshot.images_of_rows() if self._snapshot else self.images().paths()

    def folders(self) -> list[str]:
        """Every folder under the root that holds images, at any depth."""
        return self._store.state.catalog.images.folders

    @staticmethod
    def query_for(tag: str) -> str:
        """The query for the images with this tag, whatever signs or spaces are in its name."""
        return search.as_term(tag)

    def search(
        self,
        words: str | None = None,
        *,
        like: AnyPath | Iterable[AnyPath] = (),
        where: str | None = None,
        limit: int | None = None,
        encode: bool = False,
        progress: Progress | None = None,
        **settings: Any,
    ) -> Matches:
        """Rank the images by how well they fit `words` (with SigLIP), or how `like` some examples they are.

        like: images of the collection, or any image files. The encoder is that of the last run.
        where: a query, which limits the images.
        encode: first compute the features that are missing. Otherwise only the images that have them are
            searched, and `FeaturesNeeded` says what they cost if none has.
        `settings` are fields of `Settings`, such as `model_dir`, and are not remembered.
        """
        examples = [os.fspath(each) for each in ([like] if isinstance(like, str | os.PathLike) else like)]
        words, chosen = (words or "").strip(), replace(self._store.settings, **settings)
        return self._searcher.search(words, examples, where, limit, chosen, encode, progress or Progress())

    @cached_property
    def edit(self) -> Editor:
        """Edits images' tags, the order of those, and captions."""
        return editing.Editor(self._store)

    # The vocabulary and its rules

    def tags(self, *, iteration: int | None = None) -> Records[Tag]:
        """By name, with the figures of that iteration or else the last."""
        return Records(
            editing.Tag, editing.describe_tags(self._store.state, self._store.iterations.get(iteration))
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Renames, merges, deletes, adds and arranges the tags themselves."""
        return vocabulary.Vocabulary(self._store)

    def propose_tags(
        self, limit: int | None = None, *, progress: Progress | None = None, **settings: Any
    ) -> list[ProposedTag]:
        """The built-in names that the pictures show and the collection lacks, the commonest first.

        It encodes up to 1,000 images with SigLIP 2. Pass the names that you want to `vocabulary.add`.
        """
        return vocabulary.propose_tags(self._store, limit, self._changed(settings), progress or Progress())

    def synonyms(self, *, meaning: bool = False, progress: Progress | None = None) -> Records[Synonym]:
        """Pairs of tags to offer for merging, first the likely ones with many images.

        They are found by spelling, and checked against the pictures once those are encoded. `meaning` also
        compares the names with MiniLM, which is downloaded on first use.
        """
        progress, built = progress or Progress(), None
        if self._store.iterations.all:
            built = self._engine.features.at_hand(self._store.state, self._store.settings, progress)
        return Records(vocabulary.Synonym, vocabulary.find_synonyms(self._store, built, meaning, progress))

    def split(
        self,
        tag: str | None,
        *,
        share: float | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> Split:
        """Divide a tag's images, or with `None` the untagged ones, in two. `Vocabulary.divide` names them.

        `share` is the smaller group's share of the images, if you know it.
        """
        chosen = self._changed(settings)
        return vocabulary.split_in_groups(self._engine, tag, share, chosen, progress or Progress())

    @cached_property
    def rules(self) -> Rules:
        """Which tags imply or exclude others."""
        return rules.Rules(self._store, lambda state: self._likeness.space_at_hand(state))

    # Duplicates and excluded images

    def duplicates(self, *, progress: Progress | None = None) -> Sequence[DuplicateGroup]:
        """The groups of exact and near copies, less those that were excluded or said to differ.

        It needs no model. It reads each image once, and searches again only after the images have changed.
        """
        return duplicates.find_groups(self._store, progress or Progress())

    def leaks(self, *, progress: Progress | None = None) -> Leaks:
        """The groups of duplicates that span splits."""
        return duplicates.find_leaks(self._store, progress or Progress())

    def copies_of(self, image: str) -> tuple[str, ...]:
        """The image's copies, as `duplicates` last found them."""
        return duplicates.copies_of(self._store, image)

    def with_copies(self, verdicts: Iterable[Verdict]) -> list[Verdict]:
        """These verdicts, and the same for each image's copies, with the origin twin. Pass them to `review`.

        A copy keeps a verdict that a person gave on it.
        """
        return duplicates.with_copies(self._store, verdicts)

    def make_tags_agree(self, *groups: DuplicateGroup, keep: Collection[str] | None = None) -> Review:
        """Give all the images of each group the same tags, as one step.

        `keep` names the differing tags that a person has chosen; the others are removed. Without it, a tag
        follows the latest verdict on any copy, or else goes to all, and the changes count as unseen. A group
        whose tags exclude each other is then left alone, and named in the notes.
        """
        return duplicates.make_tags_agree(self._store, groups, keep)

    def keep_best(self, *groups: DuplicateGroup, progress: Progress | None = None) -> int:
        """Exclude all but each group's `best` copy, and say how many that were.

        The best takes over the others' tags, unseen, in the same step. `progress` gets notes on that.
        """
        return duplicates.keep_best(self._store, groups, progress or Progress())

    def mark_different(self, images: Sequence[str]) -> None:
        """Remember that these images are no copies of the others in their groups."""
        duplicates.mark_different(self._store, images)

    def exclude(self, images: Iterable[str]) -> int:
        """Leave these images out of the learning, and of exports to a new place. No file is touched.

        Returns how many were not excluded before.
        """
        return duplicates.set_excluded(self._store, images, True)

    def include(self, images: Iterable[str]) -> int:
        """Take excluded images back in."""
        return duplicates.set_excluded(self._store, images, False)

    def excluded(self) -> list[str]:
        """The paths of the excluded images."""
        return duplicates.excluded_paths(self._store.state)

    def exclusion_candidates(self, *, progress: Progress | None = None) -> Records[ExclusionCandidate]:
        """The images that are unreadable, tiny, blank or, after a run, unlike all the others."""
        return Records(
            duplicates.ExclusionCandidate,
            duplicates.exclusion_candidates(self._engine, progress or Progress()),
        )

    # A data set's splits

    @property
    def splits(self) -> dict[str, int]:
        """How many images each split has. Of those opened alone, only a held-out split is named."""
        return {name: len(ids) for name, ids in self._store.state.catalog.splits.items()}

    @property
    def held_out_splits(self) -> list[str]:
        """Those that models are judged on, such as `val` and `test`. They are protected at first."""
        return splits.held_out_splits(self._store)

    @property
    def protected_splits(self) -> list[str]:
        """Those that take only verdicts that a person saw: none in bulk, by a rule or from a twin."""
        return splits.protected_splits(self._store)

    def unprotect(self, split: str, lifted: bool = True) -> None:
        """Let a split take every verdict, until the project is closed. `lifted=False` takes that back."""
        splits.unprotect(self._store, split, lifted)

    def splits_reviewed_alone(self) -> list[str]:
        """The splits with a project of their own, whose latest verdicts have not been brought in."""
        return splits.reviewed_alone(self._store)

    def bring_in_verdicts(self, *, progress: Progress | None = None) -> Review:
        """Copy the verdicts from the splits' own projects, as one step."""
        return splits.bring_in(self._store, progress or Progress())

    # How clean the tags are

    def status(self) -> Status:
        """What was changed, how many errors are left, and what to do next."""
        return audit.project_status(self._store)

    def errors_left(self) -> dict[str | None, ErrorsLeft]:
        """By tag, and under None for the collection, wherever randomly drawn answers back a count."""
        return audit.count_errors_left(self._store)

    def new_batch(self, where: str | None = None) -> NewBatch:
        """Whether the images that came since the last export are much noisier than the rest."""
        return audit.compare_new_batch(self._store, where)

    def next_step(self) -> NextStep:
        """What is expected to fix the most errors for each look, learning included."""
        return self.status().advice

    def audits(self) -> list[Audit]:
        """The oldest first, each with the answers that it has now."""
        return audit.list_audits(self._store, self._store.state)

    def start_audit(
        self,
        questions: int = 400,
        *,
        tag: str | None = None,
        where: str | None = None,
        seed: int | None = None,
    ) -> Audit:
        """Draw random questions that measure the tags as they stand: all, or one, or on some images.

        Answer its `open_questions` in their order, with `review`, until the one from `audits` has none left.
        """
        return audit.start_audit(self._store, questions, tag, seed, where)

    def extend_audit(self, questions: int, *, number: int | None = None) -> Audit:
        """Add questions to that audit, or else to the latest, to narrow its intervals."""
        return audit.extend_audit(self._store, number, questions)

    def spot_check(self, batch: Suggestions, size: int = 20, *, seed: int | None = None) -> SpotCheck:
        """Random cards from a batch of suggestions, to measure its mistakes before accepting it unseen."""
        return audit.SpotCheck(self._store.state, batch, size, seed)

    # Export

    def export(
        self,
        out: AnyPath | None = None,
        *,
        in_place: bool = False,
        format: str | None = None,
        accept_above: float | None = None,
        where: str | None = None,
        with_images: bool = False,
        keep_metadata: bool = False,
        without_leaks: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ExportPlan:
        """Write the tags with the verdicts applied, to a new file or folder or in place.

        `accept_above` also applies the suggestions at that probability or more; in place, they are
        recorded as bulk verdicts. With `dry_run` nothing is written until the plan's `write` is called.

        `where` limits the export to a query's images. A new place gets no excluded image, `with_images`
        copies the image files there too, and `without_leaks` keeps each group of duplicates in one split.
        Copied images lose their GPS position, stale keywords and removed text, unless `keep_metadata`.
        """
        progress = progress or Progress()
        self._store.require_own_work()
        target = export.checked_target(None if out is None else Path(out), in_place, format)
        with self._store.reading:
            plan = export.ExportPlan(
                self._store,
                target,
                format,
                accept_above,
                progress,
                where=where,
                with_images=with_images,
                keep_metadata=keep_metadata,
                without_leaks=without_leaks,
            )
            if not dry_run:
                plan.write(progress)
        return plan

    def cleaned(self, *, accept_above: float | None = None, progress: Progress | None = None) -> Any:
        """The frame that was opened, as a new one of its kind with the tags that `export` would write.

        A FiftyOne data set gets new fields instead. `progress` gets a note on what could not be written.
        """
        if not (snapshot := self._snapshot):
            raise TagfixError(
                f"{self.source}: was not opened as a frame; use export, or images().to_pandas()"
            )
        progress = progress or Progress()
        snapshot.save()  # Another frame may have used the same project since.
        with snapshot.scratch() as table:
            plan = self.export(table, accept_above=accept_above, progress=progress)
            for sentence in (*plan.losses, *plan.skipped):
                progress.note(sentence)
            return snapshot.revised(table, lambda: self.suggestions(state="any"))

    def restore(self, *, give_up: bool = False, progress: Progress | None = None) -> Restored:
        """Undo the last in-place export, byte for byte, and the bulk verdicts that it recorded.

        An export that could not be undone is tried again the next time. `give_up` passes over it instead.
        """
        return export.restore(self._store, give_up, progress or Progress())

    # What the calls share

    @property
    def _engine(self) -> Engine:
        engine = learning.Engine  # The import takes a while, so it must not hold the lock.
        with self._store.lock:
            self._started_engine = self._started_engine or engine(self._store, self._store.workers)
        return self._started_engine

    @cached_property
    def _likeness(self) -> Likeness:
        return likeness.Likeness(self._engine)

    @cached_property
    def _searcher(self) -> Searcher:
        return search.Searcher(self._store)

    @cached_property
    def _locator(self) -> Locator:
        return places.Locator(self._store)

    def _changed(self, changes: dict[str, Any]) -> Settings:
        """The remembered settings with these changes."""
        rows, folder = self.images_of_rows, self.folder
        if "views" in changes:
            views = changes["views"].items()
            changes["views"] = {name: notebook.view_file(name, view, rows, folder) for name, view in views}
        if "scores" in changes:
            scores = changes["scores"]
            changes["scores"] = {
                name: notebook.scores_file(name, own, rows, self._class_names, folder)
                for name, own in (scores if isinstance(scores, Mapping) else {"scores": scores}).items()
            }
        if changes.get("model_dir"):
            changes["model_dir"] = str(Path(changes["model_dir"]).absolute())
        if changes.get("method", "co-labeling") != "co-labeling":
            changes.setdefault("bags", None)
        return replace(self._store.settings, **changes)

    def _class_names(self) -> list[str]:
        """The tags in the order of the columns of a bare matrix of scores."""
        listed = self._snapshot and self._snapshot.classes
        return list(listed or notebook.in_class_order([tag.name for tag in self.tags()]))


def _absolute(paths: Mapping[str, AnyPath]) -> dict[str, str]:
    return {name: str(Path(path).absolute()) for name, path in paths.items()}
