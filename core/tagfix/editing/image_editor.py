"""Edits of images: their tags, the order of those, and their captions."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from tagfix.editing.browsing import ImageSet, image_ids
from tagfix.editing.finding import replacer
from tagfix.errors import TagfixError, require_choice
from tagfix.formats import plain_tag
from tagfix.keys import NO_KEYS, pair_keys
from tagfix.limits import MAX_SIDECAR_BYTES
from tagfix.review.verdicts import Review, check_tag_name, log_verdicts, login_name
from tagfix.review.wording import named
from tagfix.search.query import images_where
from tagfix.store import lookup
from tagfix.store.arrangement import caption_decision, decided_orders, led_by, order_decision, pinned_decision
from tagfix.store.log import Answer, Origin, new_verdicts
from tagfix.store.slots import tag_order, tags_on
from tagfix.store.store import Store


class Editor:
    """Each call is one step to undo, and the files change only with an export.

    `images` are paths, or what `Project.images` gave. `where` is a query. With neither, all images are meant.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def tags(
        self,
        images: ImageSet | None = None,
        *,
        where: str | None = None,
        add: Iterable[str] = (),
        remove: Iterable[str] = (),
        seen: Collection[str] = (),
    ) -> Review:
        """Add and remove tags. Only on the paths in `seen` does that count as a verdict to learn from."""
        store, add, remove = self._store, _names(add), _names(remove)
        add, remove = ([plain_tag(name) for name in names] for names in (add, remove))
        if both := set(add) & set(remove):
            raise TagfixError(f"{both.pop()!r} cannot be both added and removed")
        for name in add:
            check_tag_name(name)
        ids, unwanted = self._ids(images, where), [lookup.tag_id(store.state, name) for name in remove]
        store.database.require_writer()
        wanted = store.state.tags.register(add).tolist()
        origins = np.where(np.isin(ids, image_ids(store, seen)), Origin.SEEN, Origin.BULK)
        with store.lock:
            parts, touched = [new_verdicts(NO_KEYS, Answer.YES, "")], np.zeros(len(ids), bool)
            for answer, tags in ((Answer.YES, wanted), (Answer.NO, unwanted)):
                for tag in tags:
                    changes = store.state.has(pair_keys(ids, tag)) == (answer == Answer.NO)
                    keys, touched = pair_keys(ids[changes], tag), touched | changes
                    parts.append(new_verdicts(keys, answer, login_name(), origins[changes]))
            verbs = [f"{verb} {named(names)}" for verb, names in (("add", add), ("remove", remove)) if names]
            label = " and ".join(verbs)
            label = f"{label[:1].upper()}{label[1:]} on {self._described(ids[touched])}"
            return log_verdicts(store, label, np.concatenate(parts))

    def reorder(self, image: str, tags: Sequence[str]) -> None:
        """Put these of the image's tags first, in this order. Pinned tags still come before them."""
        with self._store.lock:
            state = self._store.state
            ids = image_ids(self._store, [image])
            old, first = tags_on(state, int(ids[0])), [lookup.tag_id(state, tag) for tag in _names(tags)]
            if lacking := [tag for tag in first if tag not in old]:
                raise TagfixError(f"{image} does not have the tag {state.tags.names[lacking[0]]!r}")
            leading = dict.fromkeys(first + decided_orders(state).get(int(ids[0]), []))
            decision = order_decision({int(ids[0]): [tag for tag in leading if tag >= 0]}, login_name())
            self._store.append(f"Reorder the tags of {image}", decisions=[decision])

    def sort_tags(self, by: str = "name", images: ImageSet | None = None, *, where: str | None = None) -> int:
        """Sort each image's tags by `name`, or by `frequency` in the collection, the commonest first.

        Pinned tags stay first, and each tag stays on its line. Returns how many images that changes.
        """
        require_choice("order of tags", by, ("name", "frequency"))
        with self._store.lock:
            state, orders = self._store.state, {}
            counts = state.counts().tolist() if by == "frequency" else [0] * len(state.tags.names)
            keys = [
                (-count, name.casefold(), name) for count, name in zip(counts, state.tags.names, strict=False)
            ]
            for image in self._ids(images, where).tolist():
                arranged = tag_order(state).of(image)
                order = sorted(arranged.wanted, key=keys.__getitem__)
                if any(line != led_by([*state.pinned, *order], line) for line in arranged.lines):
                    orders[image] = order
            if orders:
                label = f"Sort the tags of {self._described(np.array(list(orders)))} by {by}"
                self._store.append(label, decisions=[order_decision(orders, login_name())])
        return len(orders)

    @property
    def pinned(self) -> list[str]:
        """The tags that come first on every image that has them."""
        return [self._store.state.tags.names[tag] for tag in self._store.state.pinned]

    def pin(self, tags: Iterable[str]) -> None:
        """Make these, in this order, the pinned tags. None at all lifts the pins."""
        state, names = self._store.state, _names(tags)
        ids = [state.tags.ids[name] if name in self.pinned else lookup.tag_id(state, name) for name in names]
        label = f"Pin {named(names)} first" if names else "Pin no tag"
        self._store.append(label, decisions=[pinned_decision(ids, login_name())])

    def caption(self, image: str, text: str) -> bool:
        """Give the image this caption, and say whether that changes it."""
        with self._store.lock:
            return bool(
                self._recaption("Edit the caption of", {int(image_ids(self._store, [image])[0]): text})
            )

    def replace_text(
        self,
        old: str,
        new: str,
        images: ImageSet | None = None,
        *,
        where: str | None = None,
        match_case: bool = True,
        whole_words: bool = False,
        dry_run: bool = False,
    ) -> dict[str, str]:
        """Replace plain text in the captions, and return the changed ones by path."""
        replace = replacer(old, new, match_case, whole_words)
        with self._store.lock:
            state = self._store.state
            texts = state.texts
            results = ((i, replace(texts[i])) for i in self._ids(images, where).tolist())
            changed = {image: text.strip() for image, text in results if text != texts[image]}
            if not dry_run:
                changed = self._recaption(f"Replace “{old}” with “{new}” in", changed)
        return {state.catalog.images.paths[image]: text for image, text in changed.items()}

    def _recaption(self, action: str, wanted: dict[int, str]) -> dict[int, str]:
        text_of = self._store.state.text
        changed = {
            image: text.strip() for image, text in wanted.items() if text.strip() != text_of(image).strip()
        }
        for text in changed.values():
            if len(text) > MAX_SIDECAR_BYTES or re.search("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", text):
                raise TagfixError("that cannot be a caption: it is too long, or holds a control character")
        if changed:
            label = f"{action} {self._described(np.array(list(changed)))}"
            self._store.append(label, decisions=[caption_decision(changed, login_name())])
        return changed

    def _ids(self, images: ImageSet | None, where: str | None) -> np.ndarray:
        mask = images_where(self._store, where) if where else self._store.state.catalog.images.listed
        ids = np.arange(len(mask)) if images is None else np.unique(image_ids(self._store, images))
        return ids[mask[ids]]

    def _described(self, ids: np.ndarray) -> str:
        return self._store.state.catalog.images.paths[ids[0]] if len(ids) == 1 else f"{len(ids):,} images"


def _names(tags: Iterable[str]) -> list[str]:
    return [tags] if isinstance(tags, str) else list(dict.fromkeys(tags))
