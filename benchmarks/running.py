"""Running shaders: a picture against single runs, a dispatch against lavapipe, an endless loop.

python benchmarks/running.py
"""

import sys
from pathlib import Path

import numpy as np
from harness import median_seconds, race, seconds

import spvnb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from vulkan import run_compute

SIDE, SINGLE_RUNS, LEAST_TIMES_SINGLE_RUNS = 256, 64, 300
ENDLESS = """OpCapability Shader\nOpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %color %place\nOpDecorate %place BuiltIn FragCoord
%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4\n%in = OpTypePointer Input %vec4\n%out = OpTypePointer Output %vec4
%place = OpVariable %in Input\n%color = OpVariable %out Output
%main = OpFunction %void None %fn\n%start = OpLabel\nOpBranch %loop\n%loop = OpLabel
%a = OpLoad %vec4 %color\n%b = OpLoad %vec4 %place\n%c = OpFAdd %vec4 %a %b\nOpStore %color %c
OpLoopMerge %end %loop None\nOpBranch %loop\n%end = OpLabel\nOpReturn\nOpFunctionEnd"""


def picture_against_single_runs(name):
    """The single runs are of pixels on a grid over the same picture, on a prepared module."""
    module = spvnb.examples()[name]
    inputs = {"frame": {"resolution": [SIDE, SIDE], "time": 1}}
    along = (np.arange(SINGLE_RUNS**0.5) + 0.5) * SIDE / SINGLE_RUNS**0.5 + 0.5
    places = [{"FragCoord": [x, y, 0, 1]} for y in along for x in along]
    picture, singles = median_seconds(
        lambda: module.render(SIDE, SIDE, inputs),
        lambda: [module.run(inputs | place) for place in places],
    )
    ratio = SIDE**2 / picture / (SINGLE_RUNS / singles)
    single = f"a single run {1000 * singles / SINGLE_RUNS:.1f} ms"
    print(f"{name}: a picture {picture:.2f} s, {single}: {ratio:,.0f} times the pixel rate")
    return ratio


def matrix_product_against_lavapipe(side):
    """Both get the module's bytes and the buffers, and give the result back."""
    module = spvnb.examples()["glsl-opt/matmul.comp.spv"]
    a, b = np.random.default_rng(0).random((2, side, side), np.float32)
    buffers, sizes = dict(enumerate([a, b, 0 * a])), np.full(3, side, np.uint32)
    push = module.reflect().resources.query("kind == 'push_constant'").id.item()
    inputs = {(0, binding): array.ravel() for binding, array in buffers.items()}
    groups = side // 16, side // 16, 1

    def ours():
        run = spvnb.read(module.to_bytes()).run(inputs | {push: sizes.tobytes()}, groups=groups)
        return run.outputs[0, 2].item()[0].reshape(side, side)

    def theirs():
        return run_compute(module, buffers, push=sizes, groups=groups)[2]

    assert np.allclose(ours(), theirs(), rtol=1e-4)
    race(f"matmul.comp, {side} by {side}", ours, "lavapipe", theirs)


def until_refused(job):
    def attempt():
        try:
            job()
        except spvnb.SpirvError as error:
            assert "has not ended" in error.cause
        else:
            raise AssertionError("it ended")

    return seconds(attempt)


def main():
    ratios = [picture_against_single_runs(f"{f}/raymarch.frag.spv") for f in ("glsl", "glsl-opt")]
    for side in (64, 256):
        matrix_product_against_lavapipe(side)
    endless = spvnb.assemble(ENDLESS)
    one, picture = until_refused(endless.run), until_refused(lambda: endless.render(SIDE, SIDE))
    print(f"An endless loop is an error after {one:.1f} s, and in a picture after {picture:.1f} s")
    sys.exit(min(ratios) < LEAST_TIMES_SINGLE_RUNS)


if __name__ == "__main__":
    main()
