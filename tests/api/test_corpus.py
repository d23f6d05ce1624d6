"""Loading, selecting, labelling and joining corpora."""

import io
import pickle

import pandas as pd
import pytest
from handmade import binary, op

import spvnb
from spvnb.support import progress

ONE, TWO = binary(op("TypeVoid", 1)), binary(op("TypeVoid", 1), op("TypeBool", 2))


@pytest.fixture
def corpus():
    return spvnb.load({"y/c": ONE, "x/b": TWO, "x/a": ONE})


def names(corpus):
    return list(corpus.modules.index)


def test_bad_modules_become_rows_with_one_warning(tmp_path):
    for name, data in {
        "good.spv": ONE,
        "cut.spv": ONE[:-4],
        "empty.spv": b"",
        "a.txt": b"x",
    }.items():
        (tmp_path / name).write_bytes(data)
    with pytest.warns(spvnb.SpirvWarning, match="2 of 3 modules") as caught:
        corpus = spvnb.load(tmp_path)
    assert len(caught) == 1
    assert names(corpus) == ["good.spv"]
    assert corpus.errors[["module", "offset"]].fillna(-1).values.tolist() == [
        ["cut.spv", 5],
        ["empty.spv", -1],
    ]
    with pytest.raises(spvnb.SpirvError, match=r"cut\.spv: word 5: failed to load"):
        corpus["cut.spv"]
    with pytest.raises(spvnb.SpirvError, match=r"cut\.spv: word 5"):
        spvnb.load(tmp_path, errors="raise")


def test_read_takes_one_module_only(tmp_path):
    assert spvnb.read(io.BytesIO(ONE)) == spvnb.read(ONE) != spvnb.read(TWO)
    with pytest.raises(spvnb.SpirvError, match="holds 2 modules, not one"):
        spvnb.read({"a": ONE, "b": TWO})
    with pytest.raises(spvnb.SpirvError, match="holds 2 modules, not one"):
        spvnb.read({"a": ONE, "damaged": b""})


def test_modules_are_ordered_and_found_by_name(corpus):
    assert [module.name for module in corpus] == ["x/a", "x/b", "y/c"]
    assert corpus["x/b"].to_bytes() == corpus[1].to_bytes() == TWO
    assert "x/a" in corpus
    with pytest.raises(KeyError, match="did you mean 'y/c'"):
        corpus["c"]


@pytest.mark.parametrize(
    "which",
    [
        ["y/c", "x/a"],
        [True, False, True],
        pd.Series({1: False, 2: True, 0: True}),
        pd.Series({"y/c": True, "x/b": None, "x/a": True}, dtype="boolean"),
        pd.Series(["x/a", "x/a", "y/c"], dtype="category"),
        lambda modules: modules["num_instructions"] == 1,
    ],
)
def test_select(corpus, which):
    assert names(corpus.select(which)) == ["x/a", "y/c"]


def test_a_mask_of_the_wrong_length_is_refused(corpus):
    with pytest.raises(spvnb.SpirvError, match="2 flags for 3 modules"):
        corpus.select([True, False])


def test_unique_and_groupby(corpus):
    assert names(corpus.unique()) == ["x/a", "x/b"]
    groups = {key: names(part) for key, part in corpus.groupby("folder").items()}
    assert groups == {"x": ["x/a", "x/b"], "y": ["y/c"]}


def test_own_columns_follow_their_modules(corpus):
    times = pd.DataFrame({"module": ["y/c", "x/a", "gone"], "ms": [3.0, 1.0, 9.0]})
    labelled = corpus.assign(game=["p", "q", "r"], words=lambda m: m["size_bytes"] // 4).join(times)
    table = labelled.select(["x/b", "y/c"]).modules[["game", "words", "ms"]]
    assert table.fillna(0).values.tolist() == [["q", 9, 0], ["r", 7, 3]]
    assert labelled["y/c"].modules["game"].item() == "r"
    assert "game" not in corpus.modules
    by_folder = corpus.join(pd.Series({"x": 1, "y": 2}, name="team"), on="folder")
    assert list(by_folder.modules["team"]) == [1, 1, 2]


def test_joins_that_would_mislead_are_refused(corpus):
    with pytest.raises(spvnb.SpirvError, match="spvnb's own columns"):
        corpus.assign(version="9")
    with pytest.raises(spvnb.SpirvError, match="several rows for 'x/a'"):
        corpus.join(pd.DataFrame({"module": ["x/a", "x/a"], "ms": [1, 2]}))
    with pytest.raises(spvnb.SpirvError, match="no row matches"):
        corpus.join(pd.DataFrame({"ms": [1, 2, 3]}))


def test_concat_loses_nothing(corpus):
    assert names(spvnb.concat([corpus, corpus["x/a"]])) == ["x/a", "x/a#2", "x/b", "y/c"]
    both = spvnb.concat({"old": corpus.assign(ms=1), "new": corpus.select("x/b")})
    assert list(both.modules["folder"]) == ["new", "old", "old", "old"]
    assert list(both.modules["ms"].fillna(0)) == [0, 1, 1, 1]


def test_a_corpus_can_be_pickled(corpus):
    again = pickle.loads(pickle.dumps(corpus))
    pd.testing.assert_frame_equal(again.operands, corpus.operands)


def test_a_bar_shows_only_when_asked_or_slow(capsys, monkeypatch):
    spvnb.load({"a": ONE})
    assert not capsys.readouterr().err
    spvnb.load({"a": ONE}, progress=True)
    assert "Loading" in capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.delenv("SPVNB_PROGRESS", raising=False)
    assert len(spvnb.load({"a": ONE, "b": TWO})) == 2
    assert "Loading" in capsys.readouterr().err


def test_an_interrupt_stops_a_load_without_reading_the_rest(monkeypatch, tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(ONE)
    taken = []

    def interrupted(origins, _held_bytes):
        for origin in origins:
            taken.append(origin.name)
            raise KeyboardInterrupt
        yield

    monkeypatch.setattr("spvnb.io.sources.read", interrupted)
    with pytest.raises(KeyboardInterrupt):
        spvnb.load(tmp_path)
    assert taken == ["a"]


def test_cards_keep_names_as_text():
    hostile = "<script>alert(1)</script>"
    data = binary(op("Extension", hostile), op("EntryPoint", 0, 1, hostile), op("TypeVoid", 1))
    with pytest.warns(spvnb.SpirvWarning):
        corpus = spvnb.load({f"{hostile}/a": data, hostile: b""})
    for shown in (corpus, corpus[0]):
        assert "<script" not in shown._repr_html_()
        assert "&lt;script&gt;" in shown._repr_html_()
    assert repr(corpus) == "<spvnb.Corpus of 1 module, 3 instructions, 1 not loaded>"
    assert "no modules" in corpus.select([])._repr_html_()


def test_loading_what_is_loaded_points_to_concat(examples):
    module = examples["teaching/for.frag.spv"]
    for loaded in (module, [module, module], examples, {"a": module}, [module.to_bytes(), module]):
        with pytest.raises(spvnb.SpirvError, match=r"already loaded; spvnb\.concat"):
            spvnb.load(loaded)
    assert len(spvnb.concat([module, module])) == 2
