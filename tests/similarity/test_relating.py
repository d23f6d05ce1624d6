"""Features, neighbours, the map and outliers; and that no result depends on batches or damage."""

import random
import warnings

import numpy as np
import pandas as pd
import pytest
from handmade import binary, op
from matplotlib import pyplot
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier

import spvnb

ALL_GROUPS = ["structure", "opcode", "class", "capability", "stage"]
MODEL = "glsl/pbr.frag.spv"
QUESTIONS = {
    "shape": lambda corpus: corpus.search("OpFAdd(OpFMul(x, _), _)|Pow(x, 5)"),
    "gap": lambda corpus: corpus.search("OpStore(p, _) ... OpLoad(p)", merge_loads=True),
    "anything": lambda corpus: corpus.search('_(x, 0|true|"main"|Function, ...) _'),
    "bound": lambda corpus: corpus.search("x=_ _(x, x)"),
    "tests": lambda corpus: corpus.search("_(!type(f32), ...) & !decorated(Binding|BuiltIn, _)"),
    "followed": lambda corpus: corpus.search(
        "_(x, x|uniformity(quad)) & !control(d*)", follow=True
    ),
    "ngrams": lambda corpus: corpus.stats.ngrams(9, declarations=True, debug=True),
    "producers": lambda corpus: corpus.stats.producers(by="generator", declarations=True),
    "features": lambda corpus: corpus.features(ALL_GROUPS, shares=True),
    "similar": lambda corpus: corpus.similar(spvnb.examples()[MODEL], None),
    "families": lambda corpus: corpus.families(0.6).to_frame(),
    "variants": lambda corpus: corpus.variants().members,
    "cover": lambda corpus: corpus.cover(["enums", "opcode"]).modules[["taken_for"]],
    "map": lambda corpus: corpus.similarity_map().points,
    "outliers": lambda corpus: corpus.outliers(None, order=2),
}


def quietly(source):
    with warnings.catch_warnings(action="ignore", category=spvnb.SpirvWarning):
        return spvnb.load(source)


def binaries(corpus):
    return {module.name: module.to_bytes() for module in corpus}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("question", QUESTIONS)
def test_batches_make_no_difference(examples, small_batches, question):
    ask = QUESTIONS[question]
    pd.testing.assert_frame_equal(ask(spvnb.load(binaries(examples))), ask(examples))


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("source", [{}, {"empty": binary()}, {"one": binary(op("Nop"))}])
def test_next_to_nothing(examples, source, question):
    table, usual = QUESTIONS[question](quietly(source)), QUESTIONS[question](examples)
    assert len(table) <= 1
    if question != "features":  # whose columns follow the modules
        assert table.dtypes.astype(str).to_dict() == usual.dtypes.astype(str).to_dict()


@pytest.fixture(scope="module")
def damaged(examples):
    chance, cases = random.Random(3), binaries(examples.select([MODEL]))
    sound = list(binaries(examples).values())
    for number in range(600):
        words = np.frombuffer(chance.choice(sound), "<u4").copy()
        for at in chance.sample(range(5, len(words)), 3):
            flipped = words[at] ^ 1 << chance.randrange(32)
            words[at] = chance.choice([0, 0xFFFFFFFF, chance.randrange(64), flipped, flipped])
        cases[str(number)] = words.tobytes()
    return quietly(cases)


@pytest.mark.parametrize("question", QUESTIONS)
def test_damaged_modules_get_an_answer(damaged, question):
    table = QUESTIONS[question](damaged)
    assert len(table) > 10
    assert np.isfinite(table.select_dtypes("floating")).all(axis=None)
    if "descriptor" in table:
        alone = QUESTIONS[question](damaged[MODEL])
        assert table[table.module == MODEL].positions.tolist() == alone.positions.tolist()


def test_structure_agrees_with_the_tables(examples):
    features = examples.features("structure", debug=True).rename(columns=lambda name: name[10:])
    assert features.index.equals(examples.modules.index)
    assert features.instructions.tolist() == examples.modules.num_instructions.tolist()
    for name in ("functions", "blocks", "loops", "calls"):
        sizes = getattr(examples, name).module.value_counts().to_dict()
        assert features[name][features[name] > 0].to_dict() == sizes
    assert features.max_loop_depth["glsl/matmul.comp.spv"] == 2


def test_shares_add_up_and_debug_builds_look_alike(examples):
    features = examples.features(ALL_GROUPS, shares=True)
    for group in ("opcode:", "class:"):
        assert features.filter(like=group).sum(axis=1).tolist() == pytest.approx(
            [1] * len(examples)
        )
    assert features.loc[MODEL].equals(features.loc["glsl-debug/pbr.frag.spv"])
    assert features.loc[MODEL, ["stage:Fragment", "capability:Shader"]].tolist() == [1, 1]


def test_what_only_debug_information_uses_does_not_count(examples):
    built = examples["glsl-debug/blur.frag.spv"]
    stripped = built.remap(spvnb.Remap.STRIP)
    both = spvnb.load({"built": built.to_bytes(), "stripped": stripped.to_bytes()})
    features = both.features(ALL_GROUPS)
    assert features.loc["built"].equals(features.loc["stripped"])
    assert both.similar("built").similarity.tolist() == [1]


def test_a_model_trained_on_one_corpus_reads_another(examples):
    folders = examples.groupby("folder")
    train = spvnb.concat([folders["glsl"], folders["glsl-opt"]])
    test = spvnb.concat([folders["teaching"], folders["teaching-opt"], folders["opencl"]])
    known = train.features(shares=True)
    unknown = test.features(columns=known.columns, shares=True)
    expected = test.features(shares=True).reindex(columns=known.columns, fill_value=np.float32(0))
    pd.testing.assert_frame_equal(unknown, expected)
    forest = RandomForestClassifier(20, random_state=0).fit(known, train.modules.folder == "glsl")
    assert forest.predict(unknown.filter(like="opencl", axis=0)).mean() > 0.5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda corpus: corpus.features("opcodes"), "did you mean 'opcode'"),
        (lambda corpus: corpus.features(columns=["OpLoad"]), "did you mean 'opcode:OpLoad'"),
        (lambda corpus: corpus.features(columns=["structure:loop"]), "'structure:loops'"),
        (lambda corpus: corpus.similar("glsl/pbr.frog.spv"), "did you mean"),
        (lambda corpus: corpus.similar(MODEL, -1), "n must be"),
        (lambda corpus: corpus.stats.ngrams(0), "n must be"),
        (lambda corpus: corpus.similarity_map().plot(by="foldr"), "did you mean 'folder'"),
        (lambda corpus: corpus.similarity_map().plot(mark="pbr"), "no module is named"),
    ],
)
def test_mistakes(sample, call, cause):
    with pytest.raises(spvnb.SpirvError, match=cause):
        call(sample)


def test_a_renumbered_copy_is_the_nearest(examples):
    copy = examples["hlsl-opt/pbr.frag.spv"].remap(spvnb.Remap.STRIP | spvnb.Remap.MAP_ALL)
    nearest = examples.similar(copy, 4)
    assert nearest.iloc[0].tolist()[:2] == ["hlsl-opt/pbr.frag.spv", 1.0]
    assert nearest.module.str.endswith("pbr.frag.spv").all()


def test_the_map_is_scikit_learns_pca(examples):
    found, pca = examples.similarity_map(), PCA(2, svd_solver="full")
    expected = pca.fit_transform(np.sqrt(examples.features("opcode", shares=True).astype(float)))
    np.testing.assert_allclose(found.points, expected, atol=1e-5)
    np.testing.assert_allclose(found.loadings.T, pca.components_, atol=1e-5)
    np.testing.assert_allclose(found.explained, pca.explained_variance_ratio_, atol=1e-5)


@pytest.mark.parametrize("by", [None, "folder", "size_bytes", "module", "patchy", "flag"])
def test_the_plot_draws_every_module(examples, by):
    sizes = examples.modules.size_bytes
    corpus = examples.assign(patchy=(sizes**2).where(sizes > 2000), flag=sizes > 2000)
    ax = corpus.similarity_map().plot(by=by, mark=MODEL)
    ax.figure.canvas.draw()
    assert np.ma.count(ax.collections[0].get_offsets()) == 2 * len(examples)
    if by == "flag":
        labels = {text.get_text() for text in ax.get_legend().texts}
        assert labels == {f"True ({sum(sizes > 2000)})", f"False ({sum(sizes <= 2000)})"}


def test_the_card_is_bounded_and_escaped(examples):
    data = examples["teaching/minimal.comp.spv"].to_bytes()
    html = spvnb.load({f"<i>{at}": data for at in range(700)}).similarity_map()._repr_html_()
    assert html.count("<circle") == html.count("&lt;i&gt;") == 600
    assert "Showing 600 of 700" in html


@pytest.mark.parametrize("order", [0, 1, 2])
def test_outliers_are_judged_by_a_chain_of_the_others(sample, order):
    table = sample.outliers(3, order=order)
    assert table.surprise.is_monotonic_decreasing
    for row in table.itertuples():
        module, others = sample[row.module], sample.select(sample.modules.index != row.module)
        assert row.surprise == pytest.approx(others.markov(order).surprise(module).item())
        opcodes = module.instructions.opcode[row.position - order : row.position + 1]
        assert row.rarest == " ".join(opcodes)


def test_the_rarest_step_is_the_one_that_no_other_module_takes():
    usual = [op("Nop"), op("NoLine")] * 5
    odd = binary(*usual, op("Nop"), *usual)
    table = quietly({"a": binary(*usual), "b": odd, "c": binary(*usual)}).outliers(1)
    assert table[["module", "rarest", "position"]].to_numpy().tolist() == [["b", "OpNop OpNop", 11]]


def test_a_kernel_among_optimised_shaders_stands_out(examples):
    folders = examples.groupby("folder")
    for kernel in folders["opencl-opt"]:
        assert kernel.name in set(spvnb.concat([folders["glsl-opt"], kernel]).outliers(3).module)
