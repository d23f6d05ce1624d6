"""The OpenCL examples, as Clang writes them and optimised, against NumPy."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture(params=["opencl", "opencl-opt"])
def launch(request, examples):
    """`launch(file, arguments)` gives the arguments afterwards, in their order."""

    def run(file, arguments, entry_point=None, **options):
        module = examples[f"{request.param}/{file}.cl.spv"]
        own = module.resources.dropna(subset="argument").sort_values("argument")
        ids = (own[own["entry_point"] == entry_point] if entry_point else own)["id"].tolist()
        given = {key: each for key, each in zip(ids, arguments, strict=True) if each is not None}
        done = module.run(given, entry_point=entry_point, **options)
        assert done.problems.empty
        return [done.outputs[key] for key in ids]

    return run


def floats(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype("f4")


def test_saxpy(launch):
    x, y = floats(2, 24, 4)
    result = launch("blas", [1.5, x, y], "saxpy", groups=3, workgroup_size=8)[2]
    assert_array_equal(result, (1.5 * x.astype("f8") + y).astype("f4"))


def test_scale(launch):
    x = floats(24)
    result = launch("blas", [3, x, 19], "scale", groups=3, workgroup_size=8)[1]
    assert_array_equal(result, np.append(3 * x[:19], x[19:]))


def test_transpose(launch):
    matrix = floats(5, 7)
    arguments = [matrix.ravel(), np.zeros(35), 5, 7]
    result = launch("blas", arguments, "transpose", groups=(2, 3), workgroup_size=(4, 2))[1]
    assert_array_equal(result.reshape(7, 5), matrix.T)


def test_matmul(launch):
    a, b = floats(20, 37), floats(37, 35)
    result = launch("matmul", [a.ravel(), b.ravel(), np.zeros(700), 20, 35, 37], groups=(3, 2))[2]
    assert_allclose(result.reshape(20, 35), a @ b, atol=1e-5)


def test_reduce(launch):
    values = floats(90)
    sums = launch("reduce", [values, np.zeros(3), None, 90], groups=3, workgroup_size=32)[1]
    assert_allclose(sums, np.add.reduceat(values, [0, 32, 64]), atol=1e-5)


def test_histogram(launch):
    data = np.random.default_rng(0).integers(0, 256, 1000, "u1")
    bins = launch("histogram", [data, 1000, np.zeros(256)], groups=3, workgroup_size=48)[2]
    assert_array_equal(bins, np.bincount(data, minlength=256))


def test_sparse(launch):
    matrix, x = (floats(12, 9) * (floats(9, 12).T > 0.2)).astype("f2"), floats(9)
    rows, columns = matrix.nonzero()
    arguments = [
        np.searchsorted(rows, np.arange(13)),
        columns,
        matrix[rows, columns],
        x,
        np.zeros(12),
    ]
    assert_allclose(
        launch("sparse", arguments, groups=3, workgroup_size=4)[4], matrix @ x, atol=1e-6
    )


def test_black_scholes(launch):
    spot, strike, years = (floats(3, 16).astype("f8") + 1.5) * [[40], [40], [1]]
    is_put, rate, volatility = np.arange(16) % 2, 0.03, 0.25
    options = np.rec.fromarrays([spot, strike, years, is_put], np.dtype("f8,f8,f8,u1", align=True))
    arguments = [options.tobytes(), np.zeros(16), rate, volatility]
    prices = launch("black_scholes", arguments, groups=2, workgroup_size=8)[1]

    cdf, sign = np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2), 1 - 2 * is_put
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / (volatility * years**0.5)
    d2, discount = d1 - volatility * years**0.5, np.exp(-rate * years)
    expected = sign * (spot * cdf(sign * d1) - strike * discount * cdf(sign * d2))
    assert_allclose(prices, expected, atol=1e-11)


def test_mandelbrot(launch):
    arguments = [np.zeros((16 * 12, 4)), [-2, -1], 0.1875, 12]
    pixels = launch("mandelbrot", arguments, groups=(2, 3), workgroup_size=(8, 4))[0]

    c = (-2 - 1j + 0.1875 * np.add.outer(1j * np.arange(12), np.arange(16))).ravel()
    z, turns = 0 * c, np.zeros(len(c))
    for _ in range(12):
        is_inside = abs(z) < 2
        z, turns = np.where(is_inside, z * z + c, z), turns + is_inside
    assert len({*turns}) > 8
    colors = 255 * (0.5 + 0.5 * np.cos(np.add.outer(0.2 * turns, [0, 1, 2])))
    assert_allclose(pixels[:, :3], colors, atol=0.501)
    assert_array_equal(pixels[:, 3], 255)


def test_sobel(launch):
    image = floats(6, 8, 4)
    edges = launch("sobel", [image, 0 * image], groups=(2, 3), workgroup_size=(4, 2))[1]
    padded = np.pad(image, [(1, 1), (1, 1), (0, 0)], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    weights = np.outer([1, 2, 1], [-1, 0, 1])
    across, down = ((windows * each).sum((-2, -1)) for each in (weights, weights.T))
    assert_allclose(edges, np.hypot(across, down), atol=1e-5)
