import json
from contextlib import ExitStack

import pytest
from PIL import Image

import tagfix


@pytest.fixture
def collection(tmp_path):
    """Writes a collection from {path: tags} and {path: text}, and gives its folder."""

    def write(tags, texts=None):
        folder, rows = tmp_path / "photos", []
        for number, (name, own) in enumerate(tags.items()):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (4, 4), (number % 256, number // 256, 0)).save(folder / name)
            rows.append({"file_name": name, "tags": own, "text": (texts or {}).get(name, "")})
        (folder / "metadata.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        return folder

    return write


@pytest.fixture
def opened(collection):
    with ExitStack() as projects:
        yield lambda *contents: projects.enter_context(tagfix.open(collection(*contents), jobs=1))
