"""No run contradicts `uniformity`, `loops` or `active_ranges`, and a wrong table is caught."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from helpers import lockstep
from helpers.dispatches import dispatch_of
from helpers.promises import Promises, varied_run
from hypothesis import given, settings
from hypothesis import strategies as st

import spvnb
from spvnb.execution.wave import Observer

STAGES = ["Vertex", "Fragment", "GLCompute", "Kernel"]


def runs_of(module, seeds=(1, 2)):
    for entry in module.entry_points.query("stage in @STAGES").itertuples():
        yield from (varied_run(module, entry, seed) for seed in seeds)
    if dispatch := dispatch_of(module.name):
        yield module.run(dispatch.inputs(module), groups=dispatch.groups, subgroup_size=8)


def held(module, **tables):
    promises = Promises(module, **tables)
    for run in runs_of(module):
        promises.hold(run)
    return promises


def test_the_examples_keep_every_promise(examples, flawed):
    checked, refused = Counter(), []
    for corpus in (examples, flawed):
        for name in corpus.entry_points.query("stage in @STAGES")["module"].unique():
            try:
                promises = held(corpus[name])
            except spvnb.SpirvError:
                refused.append(name)
            else:
                assert not promises.broken, name
                checked += promises.checked
    assert sorted(refused) == ["glsl-opt/ray_shadow.frag.spv", "glsl/ray_shadow.frag.spv"]
    often = "constant value, constant again, uniform value, uniform condition, uniform control, "
    often += "subgroup control, quad control, read"
    seldom = "workgroup value, subgroup value, quad value, subgroup condition, quad condition, "
    seldom += "trip_count, max_trip_count, written"
    for kinds, least in ((often, 1000), (seldom, 50)):
        assert [kind for kind in kinds.split(", ") if checked[kind] < least] == []


def broken_kinds(module, **tables):
    return {kind for kind, _ in held(module, **tables).broken}


@pytest.mark.parametrize(
    ("name", "column", "level", "claim", "kind"),
    [
        ("glsl/reduce.comp.spv", "value", "uniform", "constant", "constant again"),
        ("glsl/reduce.comp.spv", "value", "workgroup", "uniform", "uniform value"),
        ("glsl/scan.comp.spv", "value", "subgroup", "workgroup", "workgroup value"),
        ("glsl/bindless.frag.spv", "value", "quad", "subgroup", "subgroup value"),
        ("glsl/pbr.vert.spv", "value", "divergent", "quad", "quad value"),
        ("glsl/scan.comp.spv", "condition", "subgroup", "workgroup", "workgroup condition"),
        ("glsl/reduce.comp.spv", "control", "uniform", "constant", "constant control"),
        ("glsl/scan.comp.spv", "control", "subgroup", "uniform", "uniform control"),
        ("glsl/scan.comp.spv", "control", "subgroup", "workgroup", "workgroup control"),
        ("glsl/reduce.comp.spv", "control", "divergent", "subgroup", "subgroup control"),
        ("teaching/if.frag.spv", "control", "divergent", "quad", "quad control"),
    ],
)
def test_a_level_that_is_too_low_is_caught(examples, name, column, level, claim, kind):
    table = examples[name].uniformity.copy()
    table.loc[table[column] == level, column] = claim
    assert kind in broken_kinds(examples[name], uniformity=table)


@pytest.mark.parametrize("folder", ["glsl", "glsl-opt", "hlsl", "slang"])
@pytest.mark.parametrize(
    ("column", "error"), [("trip_count", 1), ("trip_count", -1), ("max_trip_count", -1)]
)
def test_a_count_that_is_off_by_one_is_caught(examples, folder, column, error):
    module = examples[f"{folder}/reduce.comp.spv"]
    table = module.loops.assign(**{column: module.loops[column] + error})
    assert broken_kinds(module, loops=table) == {column}


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        (lambda rows: {"size_bytes": rows["size_bytes"] - 1}, {"read", "written"}),
        (lambda rows: {"offset": rows["offset"] + 1}, {"read", "written"}),
        (lambda rows: {"repeats": rows["repeats"].fillna(1)}, {"read", "written"}),
        (lambda _: {"read": False}, {"read"}),
        (lambda _: {"written": False}, {"written"}),
    ],
)
def test_a_range_that_is_too_small_is_caught(examples, change, kinds):
    module = examples["glsl/particles.comp.spv"]
    table = module.active_ranges.assign(**change(module.active_ranges))
    assert broken_kinds(module, active_ranges=table) == kinds


def test_a_built_in_in_uniform_constant_storage_varies(examples):
    text = str(examples["opencl-opt/mandelbrot.cl.spv"].disassemble())
    module = spvnb.assemble(text.replace(" Input", " UniformConstant"))
    assert module.variables.query("storage_class == 'Input'").empty
    assert module.loops["divergent"].all()
    assert not held(module).broken


class Probes(Observer):
    def __init__(self, module):
        copies = module.instructions.query("opcode == 'OpCopyObject'")
        self._ids = dict(zip(copies["position"], copies["result_id"], strict=True))
        self.seen = defaultdict(list)

    def step(self, wave, position, value):
        if position in self._ids:
            values = np.broadcast_to(value, wave.lanes.shape)
            self.seen[self._ids[position]].append((wave.lanes.tolist(), values.tolist()))


@settings(max_examples=20)
@given(st.integers(0, 1 << 32), st.integers(0, 3))
def test_the_same_lanes_run_together_as_in_another_interpreter(seed, given_value):
    statements = lockstep.program(random.Random(seed))
    writer = lockstep.Writer(statements)
    module = spvnb.assemble(writer.text())
    run = module.run({"NumWorkgroups": [given_value, 1, 1]}, groups=2, subgroup_size=4)
    run._execution.replay(probes := Probes(module))
    headers = {*module.loops["header"]}
    assert probes.seen == {
        writer.ids[key]: [
            (lockstep.LANES[mask].tolist(), own[mask].tolist()) for mask, own in visits
        ]
        for key, visits in lockstep.Run(statements, given_value).seen.items()
        if writer.ids[key] not in headers
    }
    assert not Promises(module).hold(run).broken
