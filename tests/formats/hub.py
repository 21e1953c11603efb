from pathlib import Path

import pytest


def loaded(folder):
    """Each split's images with their tags, as `datasets` loads a folder. Its cache goes beside that."""
    datasets = pytest.importorskip("datasets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
        splits = datasets.load_dataset("imagefolder", data_dir=str(folder), cache_dir=f"{folder}-cache")
    found = {}
    for name, split in splits.items():
        rows = split.cast_column("image", datasets.Image(decode=False))
        found[name] = {Path(row["image"]["path"]).name: row["tags"] for row in rows}
        assert len(found[name]) == len(rows)
    return found
