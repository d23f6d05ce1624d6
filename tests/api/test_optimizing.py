"""`optimize` and `passes` with a stand-in for spirv-opt: failures, figures, and views."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest
from helpers import fake_optimizer
from matplotlib import pyplot

import spvnb
from spvnb import SpirvError, SpirvWarning

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")


def shader(name, nops=0, source=True):
    text = f"""OpCapability Shader OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "{name}" {"OpSource GLSL 450" * source}
    %void = OpTypeVoid %type = OpTypeFunction %void
    %main = OpFunction %void None %type %entry = OpLabel {"OpNop " * nops} OpReturn OpFunctionEnd"""
    return spvnb.assemble(text, name=name)


def corpus_of(*modules):
    return spvnb.concat(modules).assign(label=lambda table: table.index.str.upper())


@pytest.fixture(autouse=True)
def fake(tmp_path, monkeypatch):
    fake_optimizer.install(tmp_path, monkeypatch)
    return tmp_path


@pytest.fixture
def three():
    return corpus_of(shader("a", 3), shader("b", 1, source=False), shader("c"))


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def hung(folder):
    notes = folder / "hung"
    return [*map(int, notes.read_text().split())] if notes.exists() else []


@pytest.mark.parametrize("method", ["optimize", "passes"])
def test_a_failure_is_a_row_of_errors_and_the_others_keep_their_columns(method, fake):
    bad = [shader(f"please {verb}") for verb in ("babble", "crash", "hang", "refuse")]
    corpus = corpus_of(shader("a", 2), *bad, shader("z", 1))
    with pytest.warns(SpirvWarning):
        corpus = spvnb.concat([corpus, spvnb.load({"broken": b"junk"})])
    with pytest.warns(SpirvWarning, match="4 of 6 modules could not be optimised") as warned:
        result = getattr(corpus, method)(timeout=1.5)
    assert len(warned) == 1
    after = result if method == "optimize" else result.corpus()
    assert after.modules["label"].to_dict() == {"a": "A", "z": "Z"}
    assert list(after) == [shader("a", source=False), shader("z", source=False)]
    assert after.errors.equals(result.errors)
    assert result.errors["module"].tolist() == ["broken", *(module.name for module in bad)]
    causes = ["wrote no sound module", "crashed (", "did not finish within 1.5 s", "refused the"]
    step = "at step 2, drop-nops: " * (method == "passes")
    for message, cause in zip(result.errors["message"][1:], causes, strict=True):
        assert message.startswith(f"{step}spirv-opt {cause}")
    assert hung(fake)
    assert not any(map(is_running, hung(fake)))


def test_a_refused_module_is_not_said_to_have_failed_to_load(tmp_path):
    before = corpus_of(shader("a"), shader("please refuse"))
    with pytest.warns(SpirvWarning):
        after = before.optimize()
    after.save(tmp_path / "saved")
    with pytest.warns(SpirvWarning, match="1 of 2 modules could not be transformed"):
        saved = spvnb.load(tmp_path / "saved")
    for corpus in after, saved:
        reason = spvnb.compare(before, corpus).unmatched["reason"].iloc[-1]
        assert reason.startswith("failed to transform: spirv-opt refused")
        assert "1 not transformed" in repr(corpus)
        assert "1 module could not be transformed" in corpus._repr_html_()


@pytest.mark.parametrize("method", ["optimize", "passes"])
def test_for_a_module_a_failure_is_raised(method):
    with pytest.raises(SpirvError, match=r"^please refuse: .*refused the module: <b>no</b>$"):
        getattr(shader("please refuse"), method)()


@pytest.mark.parametrize("method", ["optimize", "passes"])
def test_a_bad_request_is_one_error_before_any_module_is_tried(method, three, fake, monkeypatch):
    call = getattr(three, method)
    with pytest.raises(SpirvError, match="flag '--drop-nop'; did you mean '--drop-nops'"):
        call("-O", "--drop-nop")
    with pytest.raises(SpirvError, match="'--help': it then writes no module"):
        call("--help")
    with pytest.raises(SpirvError, match="each flag as a string"):
        call(["-O"])
    for timeout in (0, -1, float("nan"), "1", None):
        with pytest.raises(SpirvError, match="timeout must be"):
            call(timeout=timeout)
    with pytest.raises(SpirvError, match="no metric 'block'; did you mean 'blocks'"):
        three.passes(metrics="block")
    assert len((fake / "runs").read_text().splitlines()) == 3
    monkeypatch.setenv("PATH", str(fake / "nowhere"))
    with pytest.raises(SpirvError, match=r"^spirv-opt was not found.*conda install"):
        call()


def test_ctrl_c_leaves_no_child(fake):
    binaries = {str(number): shader("please hang").to_bytes() for number in range(8)}
    script = f"""import signal, spvnb
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    spvnb.load({binaries!r}).optimize()
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()"""
    command, environment = [sys.executable, "-c", script], os.environ | {"SPVNB_THREADS": "2"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True) as session:
        while len(hung(fake)) < 2 and session.poll() is None:
            time.sleep(0.05)
        session.send_signal(signal.SIGINT)  # to Python alone, where a terminal would tell all
        assert session.stdout.readline() == "interrupted\n"
        assert not any(map(is_running, hung(fake)))
        session.communicate("\n", timeout=30)
    assert len(hung(fake)) == 2


def test_each_pass_against_each_metric(three):
    passes = three.passes(metrics="OpNop")
    table = passes.table
    assert table["pass_name"].tolist() == ["read-and-write", *fake_optimizer.GROUP]
    assert table["changed"].tolist() == [0, 0, 2, 0, 0, 2, 0]
    assert table["instructions"].tolist() == [33, 33, 29, 29, 29, 27, 27]
    assert table["OpNop"].tolist() == [4, 4, 0, 0, 0, 0, 0]
    changes = passes.changes("size")[["module", "step", "pass_name", "change"]]
    assert changes.to_numpy().tolist() == [
        ["a", 2, "drop-nops", -12],
        ["a", 5, "drop-source", -12],
        ["b", 2, "drop-nops", -4],
        ["c", 5, "drop-source", -12],
    ]
    assert passes.compare("drop-nops").best()["module"].tolist() == ["a", "b"]
    assert passes.compare(2).diff("a").counts["removed"] == 3
    assert passes["a"].table.equals(three["a"].passes(metrics="OpNop").table)
    assert passes["a"].module(2).modules["label"].tolist() == ["A"]


def test_without_debug_information_a_step_still_counts_as_a_change():
    passes = shader("a").passes("--drop-source", debug=False)
    assert passes.table["changed"].tolist() == [0, 1]
    assert passes.changes().empty
    assert not passes.diff(1)
    assert passes.diff(1, debug=True)


def test_steps_that_change_nothing_take_no_run_unless_the_module_is_too_large(fake, monkeypatch):
    def prefixes():
        (fake / "runs").write_text("")
        table = shader("a", 1).passes().table
        return table, (fake / "runs").read_text().count("\n--skip-validation")

    table, runs = prefixes()
    monkeypatch.setattr("spvnb.transform.optimizer_steps._MAX_LISTED_BYTES", 0)
    slow_table, slow_runs = prefixes()
    assert (runs, slow_runs) == (2, 5)
    assert table.equals(slow_table)


def test_a_step_is_a_number_or_a_name_that_means_one():
    passes = shader("a", 1).passes("--drop-nops", "--drop-nops", "--drop-source")
    assert passes.diff("drop-nops").counts["removed"] == 1
    assert passes.module("--drop-source") == passes.module(-1) == passes.module(3)
    for step, message in [(4, "from 0 to 3"), (1.5, "from 0 to 3"), ("drop-nop", "did you mean")]:
        with pytest.raises(SpirvError, match=message):
            passes.module(step)


def test_a_byte_swapped_module_and_an_empty_corpus(three):
    swapped = spvnb.read(three["a"].words.byteswap().tobytes())
    assert swapped.optimize(timeout=float("inf")) == three["a"].optimize()
    nothing = three.select([])
    assert len(nothing.optimize()) == 0
    assert nothing.passes().changes().empty
    assert "0 of 7 steps" in nothing.passes()._repr_html_()


def test_the_plot_has_a_bar_from_each_total_to_the_next(three):
    ax = three.passes().plot()
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [
        *[(0, 33), (33, -4), (29, -2), (0, 27)]
    ]
    labels = [label.get_text().split()[0] for label in ax.get_yticklabels()]
    assert labels == ["before", "drop-nops", "drop-source", "after"]
    pyplot.close("all")


def test_the_views_skip_idle_steps_and_escape_names():
    module = shader("<i>a", 2)
    with pytest.warns(SpirvWarning):
        several = corpus_of(module, shader("please refuse")).passes()
    for passes in (module.passes(), several):
        html = passes._repr_html_()
        assert html == passes._repr_html_()
        assert "<i>a" not in html
        assert "<b>no" not in html
        for shown in (html, repr(passes)):
            assert "2 of 7 steps" in shown
            assert "drop-source" in shown
            assert "idle" not in re.sub(r"<style>.*?</style>", "", shown)
    assert "&lt;b&gt;no" in several._repr_html_()
    assert module.passes()._repr_html_().count('class="sv-diff-removed"') == 3
    with pytest.raises(SpirvError, match="refused the module"):
        several["please refuse"]
