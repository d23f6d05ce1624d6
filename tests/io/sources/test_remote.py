import pickle
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest
from helpers.packing import ONE, TWO, Outcome, cleanly, foz, foz_module, write, zipped

from spvnb.io import sources
from spvnb.support.errors import SpirvError

FILES = {
    "d/a.spv": ONE,
    "d/e/b c.spv": TWO,
    "d/notes.txt": b"hello",
    "all.zip": zipped([("z/a.spv", ONE), ("b.spv", TWO)]),
    "cache.foz": foz(foz_module(1, ONE)),
}


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """A server on the loopback interface that, like many, knows no ranges."""
    folder = write(tmp_path_factory.mktemp("served"), FILES)
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def memory():
    system = fsspec.filesystem("memory")
    system.pipe({f"/spvnb-test/{name}": data for name, data in FILES.items()})
    yield "memory://spvnb-test"
    system.rm("/spvnb-test", recursive=True)


@pytest.mark.parametrize("place", ["web", "memory"])
def test_files_folders_globs_and_archives(request, place):
    url = request.getfixturevalue(place)
    assert cleanly(f"{url}/d/a.spv") == cleanly(f"{url}/d/*.spv") == {"a.spv": ONE}
    assert cleanly(f"{url}/all.zip") == {"z/a.spv": ONE, "b.spv": TWO}
    assert cleanly(f"{url}/cache.foz") == {"0000000000000001": ONE}
    assert cleanly(f"{url}/d/") == {"a.spv": ONE, "e/b c.spv": TWO}
    assert list(cleanly([f"{url}/d/e/", f"{url}/d/a.spv"])) == ["a.spv", "e/b c.spv"]
    with pytest.raises(SpirvError, match=r"gone\.spv: no such file"):
        sources.plan(f"{url}/gone.spv")
    with pytest.raises(SpirvError, match="no file matches"):
        sources.plan(f"{url}/d/*.nothing")


def test_a_query_is_neither_a_pattern_nor_part_of_the_name(web):
    origins = pickle.loads(pickle.dumps(sources.plan(f"{web}/d/a.spv?raw=true")))
    assert [item[:2] for item in sources.read(origins)] == [("a.spv", ONE)]


def test_a_web_page_is_called_one(web):
    assert "HTML page" in Outcome(f"{web}/d").failures["d"]


def test_chained_and_file_urls(tmp_path):
    write(tmp_path, FILES)
    assert cleanly(f"zip://z/*.spv::file://{tmp_path}/all.zip") == {"a.spv": ONE}
    assert cleanly(f"file://{tmp_path}/d") == {"a.spv": ONE, "e/b c.spv": TWO}


def test_a_saved_corpus_is_not_entered(memory):
    fsspec.filesystem("memory").pipe("/spvnb-test/d/e/spvnb-store.json", b"{}")
    outcome = Outcome(f"{memory}/d")
    assert outcome.modules == {"a.spv": ONE}
    assert "saved corpus" in outcome.notices[0]


def test_an_unknown_protocol_is_named():
    with pytest.raises(SpirvError, match="cannot open: Protocol not known: nonesuch"):
        sources.plan("nonesuch://x.spv")
