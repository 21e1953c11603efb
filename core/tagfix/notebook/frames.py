"""The frames of pandas and Polars, and Hugging Face's `Dataset`, behind one interface.

None of those libraries is imported here: whoever has such an object has imported its library.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tagfix.collection import ReadOptions

ROWS_AT_ONCE = 64
"""Of a column that may hold images."""


class NewColumn(NamedTuple):
    values: list[Any]
    classes: Sequence[str] | None


class Frame(ABC):
    """Rows with named columns, whose values are plain Python, and `None` where one is missing."""

    def __init__(self, data: Any) -> None:
        self.data = data

    @property
    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def values(self, name: str) -> Iterator[Any]: ...

    def classes(self, name: str) -> Sequence[str] | None:
        """The names of a column's class numbers."""
        return None

    def is_unknown(self, row: int) -> bool:
        """Whether nobody has tagged this row, which is not the same as no tags."""
        return False

    @property
    def split(self) -> str:
        """The split of a data set that all the rows belong to, if they say so."""
        return ""

    def completed(self, options: ReadOptions) -> ReadOptions:
        """With what the columns' types tell."""
        return options

    @abstractmethod
    def revised(self, rows: Sequence[int], new: Mapping[str, NewColumn], gone: Sequence[str]) -> Any:
        """An object of the same kind with these rows, the `new` columns set, and without those `gone`."""


class PandasFrame(Frame):
    def __init__(self, data: Any) -> None:
        super().__init__(data.copy())  # A later cell may change the user's own.
        self._labels = {str(label): label for label in data.columns}
        self._index = [
            name for name in data.index.names if isinstance(name, str) and name not in self._labels
        ]

    @property
    def names(self) -> list[str]:
        return [*self._index, *map(str, self.data.columns)]

    def values(self, name: str) -> Iterator[Any]:
        column = (
            self.data.index.get_level_values(name) if name in self._index else self.data[self._labels[name]]
        )
        return (
            None if is_missing else plain(value)
            for value, is_missing in zip(column, column.isna(), strict=True)
        )

    def revised(self, rows: Sequence[int], new: Mapping[str, NewColumn], gone: Sequence[str]) -> Any:
        pandas = sys.modules["pandas"]
        frame = self.data.iloc[list(rows)].drop(columns=[self._labels[name] for name in gone])
        if moved := [name for name in new if name in self._index]:
            levels = frame.index.to_frame().assign(**{name: new[name].values for name in moved})
            frame = frame.set_axis(levels.set_index(list(levels.columns)).index)
        for name in (name for name in new if name not in moved):
            label, column = self._labels.get(name, name), pandas.Series(new[name].values, dtype=object)
            frame[label] = self._typed(column, frame[label].dtype if label in frame else None).array
        return frame

    @staticmethod
    def _typed(column: Any, old: Any) -> Any:
        """Of the old type, where that holds the values as they are."""
        if hasattr(old, "categories"):
            added = column[~column.isin(old.categories)].dropna().unique()
            return column.astype(type(old)([*old.categories, *added], old.ordered))
        try:
            typed = column.astype(old or column.infer_objects().dtype)
        except (TypeError, ValueError):
            return column
        return typed if typed.isna().equals(column.isna()) else column


class PolarsFrame(Frame):
    def __init__(self, data: Any) -> None:
        super().__init__(data.clone())

    @property
    def names(self) -> list[str]:
        return list(self.data.columns)

    def values(self, name: str) -> Iterator[Any]:
        for start in range(0, len(self.data), ROWS_AT_ONCE):
            yield from map(plain, self.data[name].slice(start, ROWS_AT_ONCE).to_list())

    def revised(self, rows: Sequence[int], new: Mapping[str, NewColumn], gone: Sequence[str]) -> Any:
        columns = [self._typed(name, column.values) for name, column in new.items()]
        return self.data[list(rows)].drop(gone).with_columns(columns)

    def _typed(self, name: str, values: list[Any]) -> Any:
        """Of the old type, where that holds the values."""
        polars = sys.modules["polars"]
        column, old = polars.Series(name, values, strict=False), self.data.schema.get(name)
        if isinstance(old, polars.Enum):
            old = polars.Enum([*dict.fromkeys([*old.categories, *column.drop_nulls()])])
        try:
            return column if old is None or "Null" in str(old) else column.cast(old)
        except polars.exceptions.PolarsError:
            return column


class HubDataset(Frame):
    @property
    def names(self) -> list[str]:
        return list(self.data.column_names)

    def values(self, name: str) -> Iterator[Any]:
        """In Arrow's format, an image is its `bytes` and `path`, and is not decoded."""
        for batch in self.data.with_format("arrow").select_columns([name]).iter(ROWS_AT_ONCE):
            yield from map(plain, batch[name].to_pylist())

    def classes(self, name: str) -> Sequence[str] | None:
        feature = self.data.features.get(name)
        feature = feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)
        return getattr(feature, "names", None)

    @property
    def split(self) -> str:
        return str(self.data.split or "")

    def revised(self, rows: Sequence[int], new: Mapping[str, NewColumn], gone: Sequence[str]) -> Any:
        datasets, data = sys.modules["datasets"], self.data.with_format(None)
        data = data if list(rows) == list(range(len(data))) else data.select(rows)
        data = data.remove_columns([name for name in (*gone, *new) if name in self.names])
        for name, (values, classes) in new.items():
            data = data.add_column(name, values)
            feature = self.data.features.get(name)
            if classes:
                label = datasets.ClassLabel(names=list(classes))
                feature = datasets.Sequence(label) if any(isinstance(v, list) for v in values) else label
            if classes or (feature and _can_be(data.features[name], feature)):
                data = data.cast_column(name, feature)
        return data.select_columns([name for name in dict.fromkeys([*self.names, *new]) if name not in gone])


def _can_be(found: object, old: object) -> bool:
    """Whether new values suit their column's old feature: numbers may have become text."""
    return "null" in repr(found) or ("string" in repr(found)) == ("string" in repr(old))


def plain(value: Any) -> Any:
    """Without NumPy's types, and with lists for sets and tuples. An array of pixels stays one."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return value.tolist()
    if isinstance(value, set | frozenset | tuple | list):
        members = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [member.item() if isinstance(member, np.generic) else member for member in members]
    return None if isinstance(value, float) and value != value else value
