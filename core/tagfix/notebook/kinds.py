"""Which kind of frame an object is."""

import sys

from tagfix.errors import TagfixError
from tagfix.notebook.fiftyone_samples import FiftyOneSamples
from tagfix.notebook.frames import Frame, HubDataset, PandasFrame, PolarsFrame

KINDS: dict[tuple[str, str], type[Frame]] = {
    ("pandas", "DataFrame"): PandasFrame,
    ("polars", "DataFrame"): PolarsFrame,
    ("datasets", "Dataset"): HubDataset,
    ("fiftyone", "Dataset"): FiftyOneSamples,
    ("fiftyone", "DatasetView"): FiftyOneSamples,
}
REMEDIES = {
    "DatasetDict": 'give one split, as in data["train"]',
    "IterableDataset": "load it without streaming=True, or open the folder of its shards",
    "LazyFrame": "give its collect()",
}


def kind_of(data: object) -> type[Frame] | None:
    for (module, name), kind in KINDS.items():
        if isinstance(data, getattr(sys.modules.get(module), name, ())):
            return kind
    return None


def frame_of(data: object) -> Frame:
    if not (kind := kind_of(data)):
        name = type(data).__name__
        remedy = "give a path, a frame of pandas or Polars, or a Dataset of Hugging Face or FiftyOne"
        raise TagfixError(f"a {name} is no collection: {REMEDIES.get(name, remedy)}")
    frame = kind(data)
    if len(set(frame.names)) < len(frame.names):
        raise TagfixError("the frame has two columns of one name; rename one")
    return frame
