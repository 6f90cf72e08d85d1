"""Records that one job hands to another, which takes them as hostile data."""

import gzip
import json
import os

import pytest
from pipelines import Hosted, suite
from remotes import GitRemote

pytestmark = pytest.mark.parametrize("forge", ["github"], indirect=True)


@pytest.fixture
def hosted(project, git_server, forge):
    hosted = Hosted(project, git_server, forge, {"suites": {"kernels": suite("kernels")}})
    hosted.measure_main({"kernels": 1})
    return hosted


def records_of(job):
    return list(job.artifact.glob("*.record.gz"))


def test_the_collector_sets_the_origin_and_takes_only_this_commits_runs(hosted):
    elsewhere = hosted.propose({"kernels": 1}, token="reader")
    elsewhere.ci()
    fork = hosted.propose({"kernels": 2}, token="reader", fork=True)
    fork.ci(status=1)
    for file in records_of(fork):
        record = json.loads(gzip.decompress(file.read_bytes()))
        del record["pull_request"], record["fork"]
        file.write_bytes(gzip.compress(json.dumps(record | {"branch": "main"}).encode()))
    for file in records_of(elsewhere):
        file.rename(fork.artifact / file.name)
    (fork.artifact / "link.record.gz").symlink_to("/dev/zero")
    (fork.artifact / "loop").symlink_to(".")
    os.mkfifo(fork.artifact / "pipe.record.gz")

    remote = GitRemote(hosted.server)
    before = remote.keys()
    done = hosted.job("topic", fork=True).ci("--collect", fork.artifact, status=1)
    assert "not a run of this pipeline's commit" in done.stderr
    added = set(remote.keys()) - set(before)
    assert added and all(key.startswith("pulls/") for key in added)
    assert not any(elsewhere.commit in key for key in added)


@pytest.mark.slow
def test_a_bad_artifact_is_refused(hosted):
    job = hosted.propose({"kernels": 2})
    bomb = job.write("../artifact/bomb.record.gz", gzip.compress(bytes(300 << 20), 1))
    assert "unpacks to more" in job.ci("--collect", bomb.parent, status=2).stderr
    for number in range(10_000):
        bomb.with_name(f"{number}.record.gz").touch()
    assert "at most 10000 records" in job.ci("--collect", bomb.parent, status=2).stderr
