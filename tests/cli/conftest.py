import pytest

from sample_collection import make_sample
from tagfix_app.cli.app import run_command


@pytest.fixture
def tagfix_says(capsys):
    def run(*arguments, status=0):
        result = run_command([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert result == status, err
        return err if status else out

    return run


@pytest.fixture
def sample(tmp_path):
    return make_sample(tmp_path / "photos")


@pytest.fixture
def learned(sample, tagfix_says):
    tagfix_says("run", sample.folder, "--view", f"image={sample.features}", "--iterations", 1, "--jobs", 1)
    return sample.folder
