import pytest


@pytest.fixture
def project(learned_harbour):
    return learned_harbour
