"""Waves, problems, limits, refusals and traces."""

import _thread
import signal
import threading

import numpy as np
import pytest
from helpers.shaders import compute
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.execution import running

HEAD = """layout(local_size_x = 4) in; layout(binding = 0) buffer Data { int first[2]; int x[]; };
#define lane int(gl_LocalInvocationIndex)
"""
ENDLESS = compute(
    "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %loop None\nOpBranch %loop\n%end = OpLabel",
    modes="OpExecutionMode %main LocalSize 4 1 1",
)


@pytest.fixture
def shader(glsl):
    return lambda body, top="", *flags: glsl(
        f"{top}\n{HEAD}\nvoid main() {{ {body} }}", "comp", *flags
    )


@pytest.fixture
def small_waves(monkeypatch):
    monkeypatch.setattr(running, "_WAVE_LANES", 8)


def test_out_of_bounds_reads_zero_and_writes_nothing(shader):
    module = shader("first[lane] = 5; x[lane] += 1; x[0] += x[~lane] + x[1 << 30];")
    run = module.run({"x": [10, 20, 30]})
    assert run.value("Data") == {"first": [5, 5], "x": [11, 21, 31]}
    problems = run.problems
    assert set(problems.kind) == {"out_of_bounds"}
    assert problems[["invocation", "count"]].values.tolist() == [
        [2, 2],
        [3, 1],
        [3, 1],
        [0, 4],
        [0, 4],
    ]
    assert problems.message[0] == "writes Data with an index out of range"
    assert problems.message[1] == "reads bytes 20 to 24 of Data, which has 20"
    assert set(module.instructions.opcode[problems.position]) == {"OpLoad", "OpStore"}


def test_a_local_is_zero_in_every_call(shader):
    top = "int kept(int v) { int a[2]; int old = a[v & 1]; a[0] = a[1] = 7; return old; }"
    module = shader("kept(lane); if (lane > 1) x[lane] = kept(lane) + 1;", top)
    assert module.run({"x": [9] * 4}).value("x") == [9, 9, 1, 1]


def test_a_barrier_that_some_miss(shader):
    module = shader("if (lane < 3 || gl_WorkGroupID.x == 0) barrier();")
    assert module.run().problems.empty
    problems = module.run(groups=2).problems
    assert problems[["kind", "invocation", "count"]].values.tolist() == [
        ["divergent_barrier", 4, 3]
    ]


def test_built_ins_of_a_dispatch(glsl):
    module = glsl("""#extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 3, local_size_y = 2) in; uvec4 seen; uvec3 global;
        void main() {
            global = gl_GlobalInvocationID;
            seen = uvec4(
                gl_SubgroupID, gl_SubgroupInvocationID, gl_NumSubgroups, gl_NumWorkGroups.z);
        }""")
    run = module.run(groups=(2, 1, 2), subgroup_size=4)
    places = [(3 * g + x, y, z) for z in (0, 1) for g in (0, 1) for y in (0, 1) for x in (0, 1, 2)]
    assert list(map(tuple, run.outputs["global"].tolist())) == places
    assert run.outputs["seen"].tolist() == [[n // 4, n % 4, 2, 2] for n in range(6)] * 4


@pytest.mark.parametrize("name", ["reduce.comp", "histogram.comp", "particles.comp"])
def test_the_size_of_a_wave_changes_nothing(name, monkeypatch):
    module = spvnb.examples()[f"glsl/{name}.spv"]
    whole = module.run(seed=1, groups=3)
    monkeypatch.setattr(running, "_WAVE_LANES", 1)
    split, last = module.run(seed=1, groups=3), whole.invocations - 1
    for key in (*whole.outputs, "GlobalInvocationId"):
        assert split.value(key, last) == whole.value(key, last)
    assert split.blocks.equals(whole.blocks)
    assert split.trace(last).position.equals(whole.trace(last).position)


def test_variables_of_earlier_waves(shader, small_waves):
    body = "int own = atomicAdd(first[0], 1); if (lane == 0) tile = own;"
    run = shader(body, "shared int tile;").run(groups=5)
    assert run.outputs["own"].tolist() == list(range(20))
    assert run.outputs["tile"].tolist() == [0, 4, 8, 12, 16]
    assert run.value("tile", invocation=9) == 8
    assert run.trace(17).query("opcode == 'OpAtomicIAdd'").value.tolist() == [17]
    assert run.value("first") == [20, 0]


def test_blocks_count_invocations_and_subgroups(shader):
    run = shader("for (int i = 0; i < lane; i++) x[lane]++;").run(groups=2, subgroup_size=4)
    body = run.blocks.set_index("id").loc[run.trace(3).query("opcode == 'OpStore'").block.iloc[1]]
    assert (body["count"], body.subgroups, body.active_share) == (12, 6, 0.5)
    assert run.trace(3).query("opcode == 'OpSLessThan'").active.tolist() == [4, 3, 2, 1]


def test_a_trace_shows_values_pointers_and_calls(shader):
    module = shader("x[lane + 1] = twice(lane);", "int twice(int v) { return 2 * v; }", "-g")
    trace = module.run().trace(3)
    values = dict(zip(trace.opcode, trace.value, strict=True))
    assert values["OpAccessChain"] == "&Data.x[4]"
    assert values["OpFunctionCall"] == values["OpReturnValue"] == values["OpStore"] == 6
    assert trace.depth[trace.opcode == "OpIMul"].item() == 1
    assert trace.index[trace.opcode == "OpFunctionCall"] < trace.index[trace.opcode == "OpIMul"]
    assert trace.line.notna().any()
    assert "OpLine" not in values


def test_debug_printf(shader):
    top = "#extension GL_EXT_debug_printf : require"
    run = shader('if (lane > 1) debugPrintfEXT("%d: %v2f", lane, vec2(lane, 0.5));', top).run()
    assert run.printed[["invocation", "text"]].values.tolist() == [
        [2, "2: 2.000000, 0.500000"],
        [3, "3: 3.000000, 0.500000"],
    ]


@pytest.mark.parametrize("groups", [1, 100])
def test_an_endless_loop_is_an_error(groups):
    with pytest.raises(
        spvnb.SpirvError, match=r"word \d+: invocation 0 has not ended after 20,000"
    ):
        spvnb.assemble(ENDLESS).run(groups=groups, max_steps=20_000)


def test_a_long_loop_is_none(shader):
    module = shader("for (int i = 0; i < 900 * int(gl_WorkGroupID.x); i++) x[lane] = i;")
    assert module.run(groups=3).value("x")[0] == 1799


def test_ctrl_c_stops_a_run(request):
    module = spvnb.assemble(ENDLESS)
    with pytest.raises(spvnb.SpirvError):  # Whatever must be compiled first, is compiled now.
        module.run(max_steps=10)
    # A shell starts a background job with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        module.run(max_steps=10**8)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("glsl/pathtrace.rgen.spv", "the stage RayGenerationKHR is not supported"),
        ("glsl/ray_shadow.frag.spv", "OpRayQueryInitializeKHR is not supported"),
        ("opencl/blas.cl.spv", "3 entry points fit: 'saxpy'"),
    ],
)
def test_refusals_name_their_cause(name, message):
    with pytest.raises(spvnb.SpirvError, match=f"{name}: .*{message}"):
        spvnb.examples()[name].run()


HUGE = """%n = OpConstant %int 2000000000\n%huge = OpTypeArray %int %n
%pointer = OpTypePointer Private %huge\n%big = OpVariable %pointer Private"""
MATRIX = """%three = OpConstant %int 3
%matrix = OpTypeCooperativeMatrixKHR %int %three %two %two %zero"""
LOCAL = "%x = OpVariable %local Function\n"
ITSELF = "%f = OpFunction %void None %action\n%b = OpLabel\n%c = OpFunctionCall %void %f\nOpReturn"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (compute("%a = OpAccessChain %private %big %one", globals_=HUGE), "the memory limit is"),
        (compute("%m = OpUndef %matrix", globals_=MATRIX), "OpTypeCooperativeMatrixKHR is not"),
        (compute("%r = OpFunctionCall %void %f", functions=f"{ITSELF}\nOpFunctionEnd"), "itself"),
        (compute("%a = OpIAdd %int %one %nothing"), r"nothing defines %\d+"),
        (compute("%a = OpCompositeExtract %int %one 0 0"), "is the module valid"),
        (compute("%a = OpIAdd %int %b %b\n%b = OpIAdd %int %one %one"), "not have been defined"),
        (compute(f"{LOCAL}%a = OpIAdd %int %x %x"), "OpIAdd is given a pointer"),
        (compute(f"{LOCAL}OpStore %x %true"), "a value of bool through a pointer to [si]32"),
        (compute("%a = OpLoad %int %one"), "needs a pointer"),
        (compute(modes="OpExecutionMode %main RoundingModeRTZ 32"), "mode RoundingModeRTZ"),
        ("OpCapability Linkage\nOpMemoryModel Logical GLSL450", "no entry point"),
    ],
)
def test_what_cannot_be_run(text, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        spvnb.assemble(text).run()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": (0, 1)}, "groups must be one to three whole numbers"),
        ({"groups": (1 << 20, 1 << 20)}, "over the limit"),
        ({"workgroup_size": 8}, r"workgroup size is \(4, 1, 1\)"),
        ({"workgroup_size": np.array([4, 2])}, r"cannot be \(4, 2, 1\)"),
        ({"workgroup_size": 0}, "workgroup_size must be one to three whole numbers"),
        ({"subgroup_size": 5}, "subgroup_size must be one of"),
        ({"subgroup_size": 0}, "subgroup_size must be one of"),
        ({"seed": "a"}, "seed must be a whole number"),
        ({"max_steps": 0}, "max_steps must be a whole number"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        spvnb.assemble(ENDLESS).run(**arguments)


def test_optimising_and_remapping_keep_every_result(examples):
    compared = 0
    for name in examples.modules.index[examples.modules.index.str.match(r"(glsl|teaching)/")]:
        plain, optimised = examples[name], examples[name.replace("/", "-opt/")]
        try:
            run = plain.run(seed=2)
        except spvnb.SpirvError as error:
            assert "is not supported" in error.cause
            continue
        others = (
            optimised.run(seed=2),
            plain.remap(spvnb.Remap.DCE_ALL | spvnb.Remap.MAP_ALL).run(seed=2),
        )
        for key in (
            key for key in run.outputs if isinstance(key, str) and key in others[0].outputs
        ):
            expected = pytest.approx(_numbers(run.value(key)), rel=1e-3, abs=1e-4, nan_ok=True)
            assert all(_numbers(other.value(key)) == expected for other in others), (name, key)
            compared += 1
    assert compared > 60


def _numbers(value):
    parts = value.values() if isinstance(value, dict) else value
    return (
        [n for part in parts for n in _numbers(part)] if isinstance(value, dict | list) else [value]
    )


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
@given(
    st.sampled_from(["glsl/pbr.frag.spv", "glsl-opt/fft.comp.spv", "opencl/sparse.cl.spv"]),
    st.lists(
        st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 70)), min_size=1, max_size=3
    ),
)
def test_a_damaged_module_runs_or_is_refused(examples, name, changes):
    words = examples[name].words.copy()
    for share, word in changes:
        words[5 + int(share * (len(words) - 5))] = word
    try:
        run = spvnb.read(words.tobytes()).run(seed=1, max_steps=3000)
        assert len(run.trace()) > 0
        assert all(run.value(key) is not None for key in run.outputs)
    except spvnb.SpirvError as error:
        assert error.source
