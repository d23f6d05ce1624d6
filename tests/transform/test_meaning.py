"""Every pass leaves what a shader computes as it was, on a real driver."""

import random

import numpy as np
import pytest
from vulkan import run_compute

import spvnb
from spvnb import Remap

HEAD = """#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) uniform Settings { uvec4 k; };
uint total = 1u;
float unused_variable;
uint unused_function(uint x) { return x + uint(unused_variable); }
void divide(uint a, uint b, out uint quotient, out uint rest) {
    uint divisor = b | 1u;
    quotient = a / divisor;
    rest = a % divisor;
    total += rest;
}
uint stir(inout uint state) { uint old = state; state = state * 747796405u + k.w; return old; }
"""
COLLATZ = """
void main() {
    uint slot = gl_GlobalInvocationID.x * 4u;
    uint n = data[slot] % 1000u + 1u, steps = 0u, previous;
    while (n != 1u) {
        uint half_of, odd;
        divide(n, 3u, half_of, odd);
        if (steps > 0u) data[slot + 1u] += previous;
        uint next = (n & 1u) == 1u ? 3u * n + 1u : n / 2u;
        previous = next + half_of;
        n = next;
        if (++steps > k.x * k.x) break;
    }
    data[slot + 2u] = data[slot + 1u] + data[slot + 1u] + stir(steps) + steps;
    data[slot + 3u] = total + total * k.x;
}
"""
TOGETHER = """
shared uint ring[8], sum;
uint twice(inout uint a, inout uint b) { uint first = a; b += 3u; return first + a + b; }
void main() {
    uint i = gl_LocalInvocationIndex, slot = gl_GlobalInvocationID.x * 4u, next = (i + 1u) & 7u;
    ring[i] = data[slot];
    if (i == 0u) sum = 0u;
    barrier();
    uint before = ring[next] + sum;
    barrier();
    ring[i] = before * k.x;
    atomicAdd(sum, before);
    barrier();
    data[slot + 1u] = ring[next] + sum - before;
    uint old = data[slot + 2u];
    atomicXor(data[slot + 2u], k.w);
    float whole = 1.0, was = whole, part = modf(float(old & 255u) / 4.0, whole);
    switch (old & 3u) { case 0u: total += was > whole ? 1u : 2u; case 1u: total *= 5u; break; }
    data[slot + 3u] = old + data[slot + 2u] + uint(whole + 4.0 * part) + twice(total, next) + total;
}
"""
SELECTIONS = [*Remap, Remap.DO_EVERYTHING, Remap(511)]


def random_main(seed):
    """Branches, loops and calls over variables that are stored once, and others that are not."""
    chance = random.Random(seed)
    places = ["a", "b", "total", "data[slot]", "data[slot + (a & 3u)]", "list[b & 3u]", "list[1]"]

    def value(known):
        first, second = chance.choices([*places, *known, *known, "k.x", "k[a & 3u]"], k=2)
        return f"({first} {chance.choice('+-^')} {second} * {chance.randrange(1, 99)}u)"

    def block(depth, known):
        known, lines = list(known), []
        for _ in range(5):
            name, place, kind = f"v{depth}_{len(lines)}", chance.choice(places), chance.random()
            if kind < 0.3:
                lines.append(f"uint {name} = {chance.choice([place, value(known)])};")
                known.append(name)
            elif kind < 0.55 or not depth:
                lines.append(f"{place} += {value(known)};")
            elif kind < 0.7:
                lines.append(f"divide({value(known)}, k.y, a, b); total ^= stir({place});")
            elif kind < 0.85:
                arms = [block(depth - 1, known) for _ in range(2)]
                lines.append(f"if (({value(known)} & 4u) == 0u) {arms[0]} else {arms[1]}")
            else:
                loop = f"for (uint {name} = 0u; {name} < k.z; {name}++)"
                lines.append(f"{loop} {block(depth - 1, [*known, name])}")
        return "{\n" + "\n".join(lines) + f"\ntotal = total * 31u + {value(known)};\n}}"

    return f"""void main() {{
    uint slot = gl_GlobalInvocationID.x * 4u, a = data[slot], b = data[slot + 1u];
    uint list[4] = uint[](1u, 2u, 3u, 4u);
    {block(2, [])} {block(2, [])}
    data[slot + 3u] ^= total + a + b + list[0] + list[1] + list[2] + list[3];
    }}"""


def outcome(module):
    data = np.random.default_rng(0).integers(0, 2**32, 64, np.uint32)
    settings = np.array([9, 7, 3, 12345], np.uint32)
    after = run_compute(module, {0: data}, uniforms={1: settings}, groups=(2, 1, 1))[0]
    assert (after != data).any()
    return after.tolist()


def test_the_driver_computes_what_the_shader_says(glsl):
    main = "void main() { uint i = gl_GlobalInvocationID.x; data[i] = data[i] * k.x + i; }"
    data, settings = np.arange(8, dtype=np.uint32), np.full(4, 9, np.uint32)
    after = run_compute(glsl(HEAD + main), {0: data}, uniforms={1: settings})
    assert after[0].tolist() == [0, 10, 20, 30, 40, 50, 60, 70]


@pytest.mark.parametrize("flags", SELECTIONS, ids=lambda flags: flags.name)
def test_each_pass_keeps_the_buffers(glsl, remap, flags):
    module = glsl(HEAD + COLLATZ, "--keep-uncalled")
    if flags in (Remap.DCE_VARS, Remap.DCE_TYPES):  # they have work once the earlier ones are done
        module = module.remap((flags - 1) & Remap.DCE_ALL)
    if flags == Remap.STRIP_HLSL:
        text = str(module.disassemble())
        text = text.replace("OpDecorate", 'OpDecorateString %main UserSemantic "S" OpDecorate', 1)
        extension = 'OpExtension "SPV_GOOGLE_hlsl_functionality1"'
        module = spvnb.assemble(text.replace("Capability Shader", f"Capability Shader {extension}"))
    changed = remap(module, flags)
    assert changed != module
    assert outcome(changed) == outcome(module)


@pytest.mark.parametrize("options", ["-g", "-gVS", "-Os --target-env vulkan1.2"])
def test_other_builds_keep_their_buffers(glsl, remap, options):
    wanted, module = outcome(glsl(HEAD + COLLATZ)), glsl(HEAD + COLLATZ, *options.split())
    for flags in (Remap.STRIP, Remap.ALL_BUT_STRIP | Remap.OPT_FWD_LS, Remap(511)):
        assert outcome(remap(module, flags)) == wanted


def test_barriers_and_atomics_keep_their_effect(glsl, remap):
    module = glsl(HEAD + TOGETHER)
    assert outcome(remap(module, Remap(511))) == outcome(module)


@pytest.mark.parametrize("seed", range(6))
def test_random_programs_keep_their_buffers(glsl, remap, seed):
    module = glsl(HEAD + random_main(seed))
    wanted = outcome(module)
    for flags in (Remap.OPT_LOADSTORE, Remap.OPT_FWD_LS, Remap(511)):
        changed = remap(module, flags)
        assert len(changed.words) < len(module.words)
        assert outcome(changed) == wanted
