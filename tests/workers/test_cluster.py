import operator
import socket
from contextlib import closing

import numpy as np
import pytest

import tagfix
from tagfix.cluster import client, open_workers
from tagfix.cluster.packing import Parcel, pack
from tagfix.demo.scenes import draw_collection
from tagfix.encoders.cache import RegionCache
from tagfix.errors import TagfixError
from workers import remote

pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with closing(remote.Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        started.add_workers(1)
        yield started


@pytest.fixture
def workers(cluster):
    with closing(open_workers(1, cluster.address)) as opened:
        yield opened


@pytest.fixture
def mapped(tmp_path):
    np.save(tmp_path / "features.npy", np.random.default_rng(0).random((500, 100), np.float32))
    return np.load(tmp_path / "features.npy", mmap_mode="r")


def test_views_of_a_memory_map_travel_by_path(workers, mapped):
    views = [mapped, mapped[100:], np.asarray(mapped)[::-2, 5:], mapped.T]
    assert len(pack(views).content) < 2000
    views.append(mapped[[3, 1]])
    for sent, seen in zip(views, workers.map(remote.read, views, range(5)), strict=True):
        np.testing.assert_array_equal(sent, seen)


def test_a_private_projects_regions_travel_once_until_they_change(cluster, tmp_path):
    cache, chance = RegionCache(tmp_path / "siglip2", 30, 4), np.random.default_rng(0)
    with closing(open_workers(1, cluster.address, private=tmp_path)) as workers:
        for batch in ("first", "second"):
            cache.add([f"{batch} {number}" for number in range(200)], chance.normal(size=(200, 5 * 30)))
            regions, copies = cache.regions(np.arange(len(cache))[::-50]), set()
            packed = pack(regions, tmp_path)
            assert len(packed.content) < 1000 and packed.private_files == {tmp_path / "siglip2" / "regions"}
            for _ in range(2):
                vectors, places = zip(*workers.map(remote.unpack, regions, regions.blocks(4)), strict=True)
                np.testing.assert_array_equal(np.vstack(vectors), regions.vectors(np.s_[:]))
                copies.update(places)
            assert len(copies) == 1


def test_what_is_mapped_from_a_private_project_needs_no_shared_storage(tmp_path, mapped):
    packed = pack([mapped[::2]], private=tmp_path)
    files = {str(file): np.fromfile(file, np.uint8) for file in packed.private_files}
    (tmp_path / "features.npy").rename(tmp_path / "unseen.npy")
    np.testing.assert_array_equal(Parcel(packed.content).open(files)[0], mapped[::2])


def test_storage_that_a_worker_lacks_is_named(tmp_path):
    (tmp_path / "photo.jpg").touch()
    parcel = Parcel(pack([tmp_path / "photo.jpg"]).content)
    (tmp_path / "photo.jpg").unlink()
    with pytest.raises(TagfixError, match=r"photo\.jpg: the worker on .* cannot see it"):
        parcel.open({})


def test_a_task_s_error_reaches_the_caller(workers):
    with pytest.raises(ZeroDivisionError):
        list(workers.map(operator.truediv, 1, [1, 0, 2]))


def test_all_workers_share_the_tasks_and_one_may_die(cluster, workers):
    (doomed,) = cluster.add_workers(1)
    matrix = np.arange(4000.0).reshape(40, 100)
    results = []
    for result in workers.map(remote.slow_row_sum, matrix, range(40)):
        results.append(result)
        if len({process for _, process, _ in results}) == 2:
            doomed.kill()
    assert [total for total, _, _ in results] == matrix.sum(axis=1).tolist()
    assert len({(process, copy) for _, process, copy in results}) == 2, "one copy in each of two workers"


def test_a_worker_that_joins_later_with_another_version_is_named(cluster, workers):
    (late,) = cluster.add_workers(1, "--preload", "workers.older_release")
    with pytest.raises(TagfixError, match=r"the worker tcp://127.* lacks tagfix"):
        list(workers.map(remote.slow_row_sum, np.ones((200, 1)), range(200)))
    late.kill()


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:port"])
def test_an_address_with_no_scheduler_gets_one_line(address):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(TagfixError, match="no Dask scheduler answers"):
            open_workers(None, address.format(ours.getsockname()[1]))


def test_a_cluster_with_no_workers_and_a_lost_scheduler_get_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "NO_WORKER_SECONDS", 0)
    with closing(remote.Cluster(tmp_path)) as cluster:
        with pytest.raises(TagfixError, match="has no workers"):
            open_workers(None, cluster.address)
        cluster.add_workers(1)
        monkeypatch.setattr(client, "CONNECT_SECONDS", 2)
        workers = open_workers(None, cluster.address)
        with closing(workers), pytest.raises(TagfixError, match="scheduler has gone"):
            for _ in workers.map(remote.slow_row_sum, np.ones((99, 1)), range(99)):
                cluster.scheduler.kill()


@pytest.mark.parametrize("method", ["mitl", "mitl-paper", "co-labeling"])
def test_a_whole_run_equals_the_local_one_though_a_worker_dies(cluster, tmp_path, method):
    draw_collection(tmp_path / "photos", count=60)
    (doomed,) = cluster.add_workers(1)
    fatal_stage = "Encoding" if method == "mitl" else "Learning"
    progress = tagfix.Progress(lambda stage, done, total: fatal_stage in stage and done and doomed.kill())

    def suggestions(name, progress=None, **where):
        # The paper's method stands for a project in its usual, private place.
        private = name == "remote" and method == "mitl-paper"
        with tagfix.open(
            tmp_path / "photos", project=None if private else tmp_path / name, **where
        ) as project:
            project.run(2, method=method, image_views=("classic",), progress=progress)
            return list(project.suggestions(min_probability=0))

    local = suggestions("local", jobs=2)
    assert suggestions("remote", progress, cluster=cluster.address) == local
    assert len(local) > 20 and doomed.poll() is not None
