"""Exceptions, threads, processes and the manual."""

import multiprocessing
import os
import pickle
import re
import runpy
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import ctrlpack
import pytest
from conftest import cli
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    ("exception", "words", "mistake"),
    [
        (FileNotFoundError, "absent.cpk", lambda pack: ctrlpack.open("absent.cpk")),
        (FileNotFoundError, "absent.bam", lambda pack: pack.call("absent.bam")),
        (ValueError, "not a control pack", lambda pack: ctrlpack.open("ip.bam")),
        (ValueError, "chr9", lambda pack: pack.query("chr9:1-100")),
        (ValueError, "1-based", lambda pack: pack.query("chr1:0-100")),
        (ValueError, "before base 0", lambda pack: pack.query(("chr1", -1, 100))),
        (ValueError, "ends before", lambda pack: pack.query(("chr1", 9, 8))),
        (ValueError, "past the end", lambda pack: pack.query(("chr1", 2**40, 2**41))),
        (TypeError, "a region is like", lambda pack: pack.query(("chr1", 0.5, 100))),
        (ValueError, 'no column "x"', lambda pack: pack.column("x")),
        (ValueError, "no columns", lambda pack: pack.query("chr1", [])),
        (ValueError, "strand", lambda pack: pack.query("chr1", strand="up")),
        (ValueError, "cut-off", lambda pack: pack.call("ip.bam", q=2)),
        (ValueError, "not both", lambda pack: pack.call("ip.bam", q=0.1, p=0.1)),
        (ValueError, "keep_dup", lambda pack: pack.background("ip.bam", keep_dup=0)),
        (ValueError, "no read", lambda pack: pack.background("ip.bam", min_mapq=255)),
        (ValueError, "threads", lambda pack: ctrlpack.set_threads(0)),
    ],
)
def test_a_mistake_raises_an_ordinary_exception(pack, exception, words, mistake):
    with pytest.raises(exception, match=words):
        mistake(pack)


def test_damage_raises_an_error_with_its_place(study, tmp_path):
    data = bytearray((study / "controls.cpk").read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "damaged.cpk").write_bytes(data)
    with pytest.raises(ctrlpack.DamagedPackError, match="tile"):
        ctrlpack.open(tmp_path / "damaged.cpk").sparse()


def test_a_call_lets_other_threads_run(pack, tmp_path):
    # The call cannot finish unless this thread feeds it while it waits.
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as executor:
        piped = executor.submit(pack.call, tmp_path / "pipe")
        (tmp_path / "pipe").write_bytes(Path("ip.bam").read_bytes())
    assert piped.result().peaks.tolist() == pack.call("ip.bam").peaks.tolist()


def test_a_url_gives_what_the_file_gives(pack):
    data = Path("controls.cpk").read_bytes()

    class Ranges(BaseHTTPRequestHandler):
        def do_GET(self):
            first, last = self.headers["Range"].removeprefix("bytes=").split("-")
            body = data[int(first) : int(last) + 1]
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{int(first) + len(body) - 1}/{len(data)}")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        remote = ctrlpack.open(f"http://127.0.0.1:{server.server_port}/controls.cpk")
        assert_array_equal(remote.query("chr1"), pack.query("chr1"))
        server.shutdown()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own(pack):
    expected = pack.column("control001")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(pack.column, ["control001"]).get(timeout=60), expected)


def test_a_pickled_pack_opens_from_any_directory(pack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert pickle.loads(pickle.dumps(pack)).info == pack.info


def test_the_thread_count_changes_nothing(pack):
    results = []
    for threads in 1, 3:
        ctrlpack.set_threads(threads)
        results.append((pack.query("chr1").tobytes(), pack.background("ip.bam").forward.tobytes()))
    assert results[0] == results[1]


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    cli(tmp_path, "demo")
    blocks = re.findall(r"^```python\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    Path("examples.py").write_text("".join(blocks))
    assert len(runpy.run_path("examples.py")["calls"].peaks) > 100
