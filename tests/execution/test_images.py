"""Image instructions, against values worked out from the Vulkan specification."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spvnb import SpirvError
from spvnb.execution.images.instructions import image_evaluator
from spvnb.execution.images.samplers import Sampler, literal_sampler
from spvnb.execution.images.textures import ImageType, Texture
from spvnb.execution.quads import differences
from spvnb.grammar import grammar_at
from spvnb.ir.semantics.values import Numeric

FLOAT, INT = Numeric(np.dtype("f4")), Numeric(np.dtype("i4"))
VEC4 = FLOAT._replace(shape=(4,))
NEAREST = Sampler("nearest", mipmap="nearest")
ADDRESSES = ["repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border"]
SQUARE = [[1, 2], [3, 4]]
CHAIN = [np.full((8 >> level, 8 >> level), level * 10.0) for level in range(4)]


def kind(dim="2D", arrayed=False, multisampled=False, dtype="f4", format="Unknown"):
    return ImageType(dim, arrayed, multisampled, np.dtype(dtype), format)


def texture(given, *arguments, **options):
    return Texture.of(kind(*arguments, **options), given)


def floats(*lanes):
    return np.array(lanes, np.float32).T


def ints(*lanes):
    return np.array(lanes, np.int32).T


def evaluate(name, image, *operands, mask="", sampler=None, result=VEC4):
    quads = partial(differences, np.arange(operands[0].shape[-1] if operands else 1))
    with np.errstate(all="ignore"):
        run = image_evaluator("OpImage" + name, result, mask.split())
        return run(image, sampler or Sampler(), quads, *operands)


def value(*arguments, **options):
    """A list with the result of each lane."""
    result = evaluate(*arguments, **options)[0]
    assert result.dtype == options.get("result", VEC4).dtype
    return result.T.tolist()


def red(image, coordinate, lod=None, **options):
    lod = floats(0) if lod is None else lod
    return value("SampleExplicitLod", image, coordinate, lod, mask="Lod", result=FLOAT, **options)


def quad(width, height):
    """The coordinates of a quad that steps by so much."""
    return floats((0, 0), (width, 0), (0, height), (width, height))


def test_missing_channels_and_bytes():
    origin = ints((0, 0))
    assert value("Fetch", texture(SQUARE), origin) == [[1, 0, 0, 1]]
    assert value("Fetch", texture(np.uint8([[[255, 0, 255]]])), origin) == [[1, 0, 1, 1]]
    assert value("Fetch", texture(np.uint8([[[255, 7]]]), dtype="u4"), origin) == [[255, 7, 0, 1]]
    assert value("Fetch", texture([[[5, 6, 7, 8]]], format="R32f"), origin) == [[5, 0, 0, 1]]


def test_a_texture_is_a_copy_and_gives_back_its_shape():
    for shape in [(2, 3), (2, 3, 1), (2, 3, 3)]:
        given = np.arange(math.prod(shape), dtype="f4").reshape(shape)
        image = texture(given)
        assert np.array_equal(image.array(), given)
        assert not np.shares_memory(image.flat, given)
    assert texture(CHAIN).array().shape == texture(CHAIN[:1]).array().shape == (8, 8)


@pytest.mark.parametrize(
    ("image_type", "given", "cause"),
    [
        (kind(), [1, 2], r"2D image needs the axes \(height, width\).* the shape is \(2,\)"),
        (kind(), np.zeros((2, 2, 5)), "1 to 4 channels"),
        (kind(), np.zeros((0, 2)), "needs the axes"),
        (kind(), [], "needs the axes"),
        (kind(), [[1, 2], [3]], "same length"),
        (kind(), "wall.png", "array of numbers"),
        (kind(), {"a": 1}, "array of numbers"),
        (kind(dtype="u4"), [[-1]], "uint32 cannot hold -1"),
        (kind(dtype="i4"), [[0.5]], "int32 cannot hold 0.5"),
        (kind("Cube"), np.zeros((5, 2, 2)), "6 square faces"),
        (kind("Cube", True), np.zeros((12, 2, 3)), "6 square faces for each layer"),
        (kind(), CHAIN[::2], r"level 1 of the mip chain needs the shape \(4, 4\), not \(2, 2\)"),
        (kind("Rect"), CHAIN, "Rect image cannot have a mip chain"),
    ],
)
def test_bad_images(image_type, given, cause):
    with pytest.raises(ValueError, match=cause):
        Texture.of(image_type, given)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"filter": "cubic"}, "filter must be one of 'linear', 'nearest', not 'cubic'"),
        ({"address": "wrap"}, "address must be one of 'repeat'"),
        ({"mipmap": None}, "mipmap must be"),
        ({"compare": "<"}, "compare must be"),
        ({"normalized": "no"}, "normalized must be"),
        ({"border": 0}, "border must be four numbers"),
        ({"border": "blue"}, "border must be four numbers"),
    ],
)
def test_bad_samplers(options, cause):
    with pytest.raises(SpirvError, match=cause):
        Sampler(**options)


def test_opencl_samples_at_texels_and_between_them():
    image, sampler = texture(SQUARE), literal_sampler("Clamp", 0, "Linear")
    assert sampler == Sampler("linear", "clamp_to_border", normalized=False)
    assert red(image, floats((1, 0.5), (2, 1.5)), sampler=sampler) == [1.5, 2]
    places = ints((1, 1), (-1, 0), (0, 1))
    assert red(image, places, sampler=sampler) == [4, 0, 3]
    edge = literal_sampler("ClampToEdge", 0, "Nearest")
    assert red(image, places.view("u4"), sampler=edge) == [4, 1, 3]
    assert red(texture(SQUARE, "Rect"), floats((1.5, 1))) == [3]


def scalar_sample(array, sampler, place, offset):
    """One sample of an array of one channel, as a weighted sum."""
    taps = []
    for size, s, shift in zip(array.shape[::-1], place, offset, strict=True):
        u = s * size + shift
        low = math.floor(u - 0.5)
        linear = [(low, 1 - (u - 0.5 - low)), (low + 1, u - 0.5 - low)]
        taps.append(linear if sampler.filter == "linear" else [(math.floor(u), 1)])
    total = 0
    for corner in itertools.product(*taps):
        index = []
        for size, (i, _) in zip(array.shape[::-1], corner, strict=True):
            n = i % (2 * size) - size
            wrapped = {
                "repeat": i % size,
                "mirrored_repeat": size - 1 - (n if n >= 0 else -(1 + n)),
                "clamp_to_edge": min(max(i, 0), size - 1),
                "clamp_to_border": i if 0 <= i < size else None,
            }
            index.insert(0, wrapped[sampler.address])
        texel = sampler.border[0] if None in index else array[tuple(index)]
        total += texel * math.prod(weight for _, weight in corner)
    return total


@pytest.mark.parametrize("address", ADDRESSES)
@given(shape=st.lists(st.integers(1, 5), min_size=1, max_size=3), seed=st.integers(0, 99))
def test_filters_agree_with_a_weighted_sum(address, shape, seed):
    rng = np.random.default_rng(seed)
    array = rng.random(shape)
    places = rng.integers(-64, 96, (len(shape), 8)).astype("f4") / 32
    offset = rng.integers(-3, 4, (len(shape), 1), "i4")
    image = texture(array, f"{len(shape)}D")
    for filter in ("linear", "nearest"):
        sampler = Sampler(filter, address, border=(9, 0, 0, 0))
        operands = (places, offset) if len(shape) > 1 else (places[0], offset[0])
        options = {"mask": "ConstOffset", "sampler": sampler, "result": FLOAT}
        expected = [scalar_sample(array, sampler, place, offset[:, 0]) for place in places.T]
        got = value("SampleImplicitLod", image, *operands, **options)
        assert got == pytest.approx(expected, abs=1e-5)


def test_integers_are_never_blended():
    image = texture([np.array([[2**31 - 1, 2], [3, 4]]), np.array([[5]])], dtype="i4")
    operands = floats((0.4, 0.4)), floats(0.4, 0.6)
    assert value("SampleExplicitLod", image, *operands, mask="Lod", result=INT) == [2**31 - 1, 5]


def test_a_layer_rounds_to_even_and_is_clamped():
    image = texture([[0], [1], [2]], "1D", arrayed=True)
    assert red(image, floats(*[(0, a) for a in (-4, 0.5, 0.6, 1.5, 9)])) == [0, 0, 1, 2, 2]


def test_levels_blend_or_round_down_from_a_half():
    lods, middle = floats(-1, 0.5, 0.75, 2, 9), floats((0.5, 0.5))
    assert red(texture(CHAIN), middle, lods) == [0, 5, 7.5, 20, 30]
    assert red(texture(CHAIN), middle, lods, sampler=NEAREST) == [0, 0, 10, 20, 30]


def test_the_longer_gradient_chooses_the_level():
    image = texture(CHAIN)
    implicit = partial(value, "SampleImplicitLod", image, result=FLOAT)
    assert implicit(quad(1 / 8, 1 / 2)) == [20] * 4
    assert implicit(quad(1 / 4, 0), floats(0.5), mask="Bias") == [15] * 4
    assert implicit(quad(0, 0), floats(1), floats(2.5), mask="Bias MinLod") == [25] * 4
    gradients = floats((0.3, 0.4), (0, 0)), floats((0, 0.25))
    explicit = partial(value, "SampleExplicitLod", image, result=FLOAT)
    assert explicit(floats((0, 0)), *gradients, mask="Grad") == pytest.approx([20, 10])
    projected = np.vstack([quad(1, 1), floats(4, 4, 4, 4)])
    assert value("SampleProjImplicitLod", image, projected, result=FLOAT) == [10] * 4


def test_query_lod_gives_the_level_read_and_the_one_computed():
    image = texture([level[None] for level in CHAIN], arrayed=True)
    query = partial(value, "QueryLod", image, result=FLOAT._replace(shape=(2,)))
    assert query(quad(4, 0))[0] == [3, 5]
    assert query(quad(1 / 16, 0))[0] == [0, -1]
    assert query(quad(2**0.75 / 8, 0), sampler=NEAREST)[0] == pytest.approx([1, 0.75])


def test_depths_are_compared_before_they_are_blended():
    compare = partial(value, "SampleDrefImplicitLod", texture(SQUARE), result=FLOAT)
    shares = {"never": 0, "less": 2, "equal": 1, "less_or_equal": 3, "greater": 1}
    shares |= {"not_equal": 3, "greater_or_equal": 2, "always": 4}
    for name, passing in shares.items():
        assert compare(floats((0.5, 0.5)), floats(2), sampler=Sampler(compare=name)) == [
            passing / 4
        ]
    operands = floats((1, 1, 2)), floats(7, 3)
    assert value("SampleProjDrefImplicitLod", texture(SQUARE), *operands, result=FLOAT) == [
        0.25,
        0.75,
    ]


def test_gathering():
    image, middle = texture(np.dstack([SQUARE, np.multiply(SQUARE, 10)])), floats((0.5, 0.5))
    assert value("Gather", image, middle, ints(0)) == [[3, 4, 2, 1]]
    assert value("Gather", image, middle, ints(1)) == [[30, 40, 20, 10]]
    assert value("Gather", image, middle, ints(0), ints((1, 0)), mask="Offset") == [[4, 3, 1, 2]]
    offsets = np.int32([[0, 0], [1, 0], [0, 1], [-1, -1]])[..., None]
    assert value("Gather", image, middle, ints(0), offsets, mask="ConstOffsets") == [[1, 2, 3, 4]]
    assert value("DrefGather", image, middle, floats(2.5)) == [[1, 1, 0, 0]]


def directions(size):
    """The direction of each texel's centre, by the specification's table of faces."""
    t, s = (np.mgrid[:size, :size] + 0.5) * 2 / size - 1
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    return np.moveaxis(np.float32(faces), 1, -1)


def test_each_direction_finds_its_texel_of_a_cube():
    numbers = np.arange(12 * 9).reshape(12, 3, 3)
    coordinate = np.vstack([directions(3).reshape(-1, 3).T * 5, np.ones(54, "f4")])
    for sampler in (NEAREST, Sampler()):
        got = red(texture(numbers, "Cube", arrayed=True), coordinate, sampler=sampler)
        assert got == pytest.approx(range(54, 108), abs=1e-3)


@given(st.integers(1, 4), st.floats(-1, 1), st.integers(0, 99))
def test_a_cube_has_no_seams(size, along, seed):
    image = texture(np.random.default_rng(seed).random((6, size, size)), "Cube")
    for x, y, turn in itertools.product((-1, 1), (-1, 1), range(3)):
        sides = np.roll(floats((x * 1.00001, y, along), (x, y * 1.00001, along)), turn, axis=0)
        one, other = red(image, sides)
        assert one == pytest.approx(other, abs=1e-3)


def test_a_corner_of_a_cube_is_the_mean_of_three_faces():
    image = texture(np.float32([1, 2, 4, 8, 16, 32]).repeat(4).reshape(6, 2, 2), "Cube")
    assert red(image, floats((1, 1, 1), (-1, -1, -1), (1, 0, -1))) == [7, 14, 16.5]


def test_gradients_of_a_cube_are_projected_on_the_face():
    image = texture([np.stack([level] * 6) for level in CHAIN], "Cube")
    # The first moves across a quarter of the face, and the second only away from the middle.
    operands = floats((2, 1, 0)), floats((0, 0, 1), (4, 2, 0)), floats((0, 0, 0))
    assert value("SampleExplicitLod", image, *operands, mask="Grad", result=FLOAT) == [10, 0]


def test_a_fetch_out_of_bounds_reads_zero():
    image = texture([np.array(SQUARE), np.array([[9]])])
    places = ints((1, 0), (0, 0), (1, 0), (-1, 0), (0, 2), (0, 0), (0, 0))
    texels, outside = evaluate("Fetch", image, places, ints(0, 1, 1, 0, 0, 2, -1), mask="Lod")
    assert texels.T.tolist() == [[2, 0, 0, 1], [9, 0, 0, 1]] + [[0] * 4] * 5
    assert outside.tolist() == [False] * 2 + [True] * 5
    assert value("Fetch", image, ints((1, 0)), ints((-1, 1)), mask="Offset", result=FLOAT) == [3]


def test_layers_samples_and_faces_by_number():
    array = np.arange(2 * 3 * 4 * 2).reshape(2, 3, 4, 2)
    image = texture(array, arrayed=True, multisampled=True)
    operands = ints((3, 1, 1)), ints(0, 1, 2)
    assert value("Read", image, *operands, mask="Sample", result=FLOAT) == [*array[1, 1, 3], 0]
    cube = texture(np.arange(12).reshape(12, 1, 1), "Cube", arrayed=True)
    assert value("Read", cube, ints((0, 0, 11), (0, 0, 12)), result=FLOAT) == [11, 0]
    assert value("Fetch", texture([5, 6], "Buffer"), ints(1, 2), result=FLOAT) == [6, 0]


def test_the_last_write_wins_and_one_out_of_bounds_is_dropped():
    image = texture(SQUARE)
    operands = ints((1, 0), (1, 0), (2, 0)), floats((5, 5), (6, 6), (7, 7)), ints(1)
    mask = "MakeTexelAvailable NonPrivateTexel"
    nothing, outside = evaluate("Write", image, *operands, mask=mask, result=None)
    assert (nothing, outside.tolist()) == (None, [False, False, True])
    assert image.array().tolist() == [[1, 6], [3, 4]]
    assert value("Read", image, ints((1, 0))) == [[6, 0, 0, 1]]


@pytest.mark.parametrize(
    ("format", "dtype", "texel", "expected"),
    [
        ("Rgba8", "f4", [0.25, -1, 2, np.nan], [64 / 255, 0, 1, 0]),
        ("Rg8Snorm", "f4", [-0.25, -2, 1, 0], [-32 / 127, -1, 0, 1]),
        ("Rgba16f", "f4", [2049, 0.1, 1e6, 0], [2048, 1638 / 16384, np.inf, 0]),
        ("Rgb10A2", "f4", [0.25, 0, 1, 0.4], [256 / 1023, 0, 1, 1 / 3]),
        ("R11fG11fB10f", "f4", [1.02, -1, 1.02, 0], [1 + 1 / 64, 0, 1 + 1 / 32, 1]),
        ("Rgba8i", "i4", [-200, 200, -5, 5], [-128, 127, -5, 5]),
        ("Rgb10a2ui", "u4", [2000, 5, 0, 9], [1023, 5, 0, 3]),
        ("R64ui", "u8", [2**63 + 1, 5, 5, 5], [2**63 + 1, 0, 0, 1]),
    ],
)
def test_a_write_rounds_to_the_format(format, dtype, texel, expected):
    image = texture(np.zeros((1, 4)), "1D", dtype=dtype, format=format)
    evaluate("Write", image, ints(0), np.array(texel, dtype)[:, None], result=None)
    assert image.array()[0].tolist() == np.array(expected, dtype).tolist()


def test_a_texel_pointer_leads_into_the_image():
    image = texture(SQUARE, dtype="u4", format="R32ui")
    index, outside = image.texel_pointer(ints((0, 1), (0, 2)), ints(0))
    assert outside.tolist() == [False, True]
    image.flat[index[0]] += 10
    assert image.array().tolist() == [[1, 2], [13, 4]]


def test_queries():
    three = INT._replace(shape=(3,))
    image = texture([np.zeros((5, 2, 4)), np.zeros((5, 1, 2)), np.zeros((5, 1, 1))], arrayed=True)
    assert value("QuerySizeLod", image, ints(0, 2, 3), result=three) == [
        [4, 2, 5],
        [1, 1, 5],
        [0] * 3,
    ]
    assert value("QueryLevels", image, result=INT) == [3]
    cubes = texture(np.zeros((12, 4, 4)), "Cube", arrayed=True)
    assert value("QuerySize", cubes, result=three) == [[4, 4, 2]]
    assert value("QuerySize", texture(np.zeros((1, 2, 3)), "3D"), result=three) == [[3, 2, 1]]
    assert value("QuerySamples", texture(np.zeros((1, 1, 8)), multisampled=True), result=INT) == [8]


def test_a_sparse_texel_is_resident():
    (code, texel), _ = evaluate("SparseFetch", texture(SQUARE), ints((1, 1)), result=(INT, VEC4))
    assert (code.dtype, code.tolist(), texel.T.tolist()) == (np.int32, [0], [[4, 0, 0, 1]])


def test_an_input_attachment_that_nobody_gave_lies_under_every_fragment():
    image = Texture.filled(kind("SubpassData"), np.arange)
    texels, outside = evaluate("Read", image, ints((1, 0), (801, 80)))
    assert (texels.T.tolist(), outside.any()) == ([[4, 5, 6, 7]] * 2, False)


@pytest.mark.parametrize("dim", ["1D", "2D", "3D", "Cube"])
@given(seed=st.integers(0, 999))
def test_wild_operands_in_any_mix_of_lanes_stay_inside_the_image(dim, seed):
    rng = np.random.default_rng(seed)
    image_type = kind(dim, arrayed=dim != "3D" and rng.random() < 0.5)
    first = Texture.filled(image_type, np.ones).array()
    halved = [slice(None, None, 1 if a in ("layers", "faces") else 2) for a in image_type.axes]
    image = Texture.of(image_type, [first, first[tuple(halved)]])
    filter, address = rng.choice(["linear", "nearest"]), rng.choice(ADDRESSES)
    sampler = Sampler(filter, address, border=(1, 1, 1, 1))

    def wild(*shape):
        pool = np.float32([0, 0.3, -1, 1e30, -3e38, np.inf, -np.inf, np.nan])
        return rng.choice(pool, (*shape, rng.choice([1, 4])))

    operands = wild(4), wild(3), wild(3), wild()
    texels = value("SampleExplicitLod", image, *operands, mask="Grad MinLod", sampler=sampler)
    assert np.equal(texels, 1).all()
    operands = wild(4), wild(), wild()
    options = {"mask": "Bias", "sampler": sampler, "result": FLOAT}
    assert set(value("SampleDrefImplicitLod", image, *operands, **options)) <= {0, 1}


def test_what_is_not_supported():
    names = [
        op.name for op in grammar_at(None).core.by_value.values() if op.name.startswith("OpImage")
    ]
    left = {name for name in names if not image_evaluator(name, VEC4, [])}
    assert {name for name in left if not name.endswith(("QCOM", "NV"))} == {
        *("OpImage", "OpImageTexelPointer", "OpImageSparseTexelsResident"),
        *("OpImageQueryFormat", "OpImageQueryOrder"),
    }
    assert image_evaluator("OpImageGather", VEC4, ["Bias"]) is None
    assert image_evaluator("OpImageFetch", VEC4, ["0x40000000"]) is None
