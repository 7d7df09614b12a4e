"""Signals, full disks, pipes, start methods and clusters: what only a real process shows."""

import json
import multiprocessing
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client
from slab_truth import IRIS, points

import sosproof
from sosproof.runtime.executor import ClusterExecutor

SOSPROOF = [sys.executable, "-m", "sosproof"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_long_run_that_is_stopped_leaves_a_good_certificate(tmp_path, sent, code):
    np.save(table := tmp_path / "t.npy", points(500, 7))
    output = tmp_path / "c.json"
    command = [
        *SOSPROOF,
        "certify",
        table,
        "--delta",
        "0.1",
        "--time-limit",
        "600",
        "--jobs",
        "1",
        "-o",
        output,
    ]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(output.exists)
        process.send_signal(sent)
        report = process.communicate()[0]  # it ends only once the search's processes have let go of it too
    verdict = sosproof.verify(output, data=table)
    assert process.returncode == code and verdict and verdict.upper < 1
    assert ("at most" in report) == (sent == signal.SIGINT)


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path):
    sosproof.certify(IRIS, 0.1, epsilon=0.6).save(path := tmp_path / "c.json")
    before = path.read_bytes()
    outcome = subprocess.run(
        [*SOSPROOF, "certify", "--resume", path, "-o", path, "--jobs", "1"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert outcome.returncode == 2 and "cannot write" in outcome.stderr
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_pools_work_without_fork_from_a_main_that_has_no_file(method):
    program = f"""
import multiprocessing, numpy, sosproof
multiprocessing.set_start_method("{method}")
rows = numpy.random.default_rng(0).uniform(-1, 1, (2000, 5))
options = dict(covariance=numpy.eye(5) / 3, method="split", jobs=2, time_limit=300)
result = sosproof.certify(rows, 0.1, epsilon=0.3, **options)
print(result.status, sosproof.prove("x^2 >= 0").status, sosproof.prove("x^2 > 0").status)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "proved proved disproved\n"


def test_version_completion_and_a_closed_pipe(cli):
    assert cli("--version").out == f"sosproof {sosproof.__version__}\n"
    asking = {
        "_SOSPROOF_COMPLETE": "complete_bash",
        "COMP_WORDS": "sosproof certify --del",
        "COMP_CWORD": "2",
    }
    assert subprocess.run(
        SOSPROOF, env=os.environ | asking, capture_output=True, text=True
    ).stdout.split() == ["--delta"]
    reader, writer = os.pipe()
    os.close(reader)
    outcome = subprocess.run([*SOSPROOF, "--version"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert outcome.stderr == b"" and outcome.returncode != 1


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = cli("verify", IRIS, "--scheduler", "tcp://127.0.0.1:1")
    assert outcome.code == 2 and 'pip install ".[dask]"' in outcome.err


def test_an_unreachable_scheduler_is_a_clear_error(cli, tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and nothing listens on it
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        outcome = cli("certify", IRIS, "--delta", "0.1", "--scheduler", address, "-o", tmp_path / "c.json")
    assert outcome.code == 2 and "cannot reach a Dask scheduler" in outcome.err


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler on loopback, and its two worker processes."""
    dask, file = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        file,
    ]
    commands = [
        ["scheduler", "--port", "0", *local],
        *[["worker", "--nthreads", "1", "--no-nanny", *local]] * 2,
    ]
    processes = [
        subprocess.Popen([*dask, *command], stderr=subprocess.DEVNULL, cwd=tmp_path) for command in commands
    ]
    try:
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_searches_and_loses_nothing_when_a_worker_dies(cli, cluster, tmp_path):
    address, client, workers = cluster
    np.save(table := tmp_path / "t.npy", points(2000, 5))
    output = tmp_path / "c.json"
    options = [
        "--delta",
        "0.1",
        "--epsilon",
        "0.24",
        "--method",
        "split",
        "--time-limit",
        "600",
        "-o",
        output,
    ]
    with subprocess.Popen([*SOSPROOF, "certify", table, *options, "--scheduler", address]) as process:
        wait_for(lambda: all(client.processing().values()))
        workers[0].kill()
    assert process.returncode == 0 and sosproof.verify(output, data=table, epsilon=0.24)
    outcome = cli("verify", output, output, "--scheduler", address)
    assert outcome.code == 0 and "trusts the workers" in outcome.out


def test_a_worker_that_lies_proves_nothing(monkeypatch):
    def lying(self, function, items):
        return [replace(function(item), packed=b"\0") for item in items]

    monkeypatch.setattr(ClusterExecutor, "__init__", lambda self, address: setattr(self, "workers", 1))
    monkeypatch.setattr(ClusterExecutor, "__exit__", lambda *_: None)
    monkeypatch.setattr(ClusterExecutor, "map", lying)
    result = sosproof.certify(points(30, 2), 0.1, method="split", scheduler="liars")
    assert (result.status, result.upper) == ("undecided", 1) and "failed its check" in result.report


def waiting_provers():
    return {child.pid for child in multiprocessing.active_children() if child.daemon}


def test_proofs_share_a_process_and_outlive_its_death(tmp_path, monkeypatch):
    assert sosproof.prove("x^2 >= 0")
    for folder, text, status in (("a", "x^2 + 1 >= x", "proved"), ("b", "x^2 >= x", "disproved")):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        (tmp_path / folder / "p.sos").write_text(f"prove {text}\n")
        assert sosproof.prove("p.sos").status == status
    assert len(waiting_provers()) <= 1
    for pid in waiting_provers():
        os.kill(pid, signal.SIGKILL)
    assert sosproof.prove("y^2 >= 2*y").counterexample.keys() == {"y"}
    wait_for(lambda: not waiting_provers())


def test_a_search_that_was_cut_off_does_not_answer_the_next():
    assert sosproof.prove("x^2 >= 0")
    assert sosproof.prove("x^4 + 1 >= x", time_limit=1e-6).status == "undecided"
    assert sosproof.prove("x^4 >= x").status == "disproved"


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(sosproof.prove, [f"x^2 + {k} >= 6*x" for k in range(18)]))
    assert [result.status for result in results] == ["disproved"] * 9 + ["proved"] * 9
