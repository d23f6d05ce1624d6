"""Rebuild corpora/game.foz, the Fossilize cache of an imagined game, from compiled modules.

    python scripts/build_cache.py [--compile] [--output FILE]

The pipelines have stages and specializations, and no layouts or fixed-function state. Hashes are
cut from SHA-256, as Fossilize lets a recorder choose its own.
"""

import argparse
import hashlib
import struct
import sys
from itertools import combinations
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from helpers import packing  # noqa: E402

import spvnb  # noqa: E402
from spvnb.support.files import write_atomically  # noqa: E402

BITS = {"vert": 1, "tesc": 2, "tese": 4, "geom": 8, "frag": 16, "comp": 32, "task": 64}
BITS |= {"mesh": 128, "rgen": 256, "rahit": 512, "rchit": 1024, "rmiss": 2048, "rint": 4096}
BITS |= {"rcall": 8192}
LIBRARY = 0x800
OPTIONS = ("ALPHA_TEST", "NORMAL_MAP", "SHADOWS")
PERMUTATIONS = {
    "-".join(["material", *macros]).lower() + ".frag": macros
    for size in range(len(OPTIONS) + 1)
    for macros in combinations(OPTIONS, size)
}


def compile_permutations():
    source = ROOT / "corpora/permutations/material.frag"
    for name, macros in PERMUTATIONS.items():
        defines = dict.fromkeys(macros, 1)
        module = spvnb.compile(source, defines=defines, debug=False, compiler="glslang")
        write_atomically(source.with_name(f"{name}.spv"), module.to_bytes())


def hash_of(*parts):
    return int(hashlib.sha256(repr(parts).encode()).hexdigest()[:16], 16)


class Cache:
    def __init__(self):
        application = packing.foz_json(
            applicationInfo={
                "applicationName": "Lanternfall",
                "engineName": "Wick",
                "applicationVersion": 1,
                "engineVersion": 1,
                "apiVersion": 1 << 22 | 3 << 12,
            },
            physicalDeviceFeatures={"robustBufferAccess": 0},
        )
        self.entries = {(0, 1): packing.foz_entry(0, 1, application)}

    def stage(self, name, *values, folder="glsl", copy=0):
        """`values` are for the constants from 0 on. A `copy` has the bytes but not the hash."""
        parent = ROOT / ("corpora" if folder == "permutations" else "corpora/modules")
        data = (parent / folder / f"{name}.spv").read_bytes()
        key = hash_of(folder, name, copy)
        self.entries[4, key] = packing.foz_module(key, data)
        given = {spec_id: as_bytes(value) for spec_id, value in enumerate(values)}
        return packing.foz_stage(BITS[name.rpartition(".")[2]], key, given)

    def pipeline(self, tag, *stages, **options):
        key = hash_of(tag, stages, options)
        self.entries[tag, key] = packing.foz_pipeline(tag, key, *stages, **options)
        return key

    def graphics(self, *stages, **options):
        return self.pipeline(6, *stages, **options)

    def compute(self, *arguments, **options):
        return self.pipeline(7, self.stage(*arguments, **options))


def as_bytes(value):
    if isinstance(value, bytes):
        return value
    return struct.pack("<f" if isinstance(value, float) else "<i", value)


def record(cache):
    stage, graphics, compute = cache.stage, cache.graphics, cache.compute

    graphics(stage("pbr.vert"), stage("pbr.frag"))
    for name in PERMUTATIONS:
        graphics(stage("pbr.vert"), stage(name, folder="permutations"))
    graphics(stage("vertex_pulling.vert"), stage("bindless.frag"))
    graphics(*(stage(f"terrain.{each}") for each in ("vert", "tesc", "tese", "frag")))
    # These only draw depth.
    graphics(stage("skinning.vert"))
    graphics(stage("meshlet.task"), stage("meshlet.mesh"))
    # A mistake: the fragment shader reads what this vertex shader does not write.
    graphics(stage("fullscreen.vert"), stage("foliage.frag", 0.25, False))

    # The passes over the whole screen link one vertex library.
    screen = graphics(stage("fullscreen.vert"), flags=LIBRARY)
    passes = [stage("blur.frag", radius) for radius in (2, 4, 8)]
    passes += [stage("ssao.frag", samples) for samples in (8, 32)]
    passes += [stage(f"{name}.frag") for name in ("deferred", "taa", "tonemap")]
    for fragment in passes:
        graphics(libraries=[screen, graphics(fragment, flags=LIBRARY)])

    # The menus were built on their own: the same bytes again, and a build with debug information.
    graphics(stage("fullscreen.vert", copy=1), stage("tonemap.frag", copy=1))
    graphics(stage("fullscreen.vert", copy=1), stage("blur.frag", 8, folder="glsl-debug"))

    for name in ("cull", "depth_pyramid", "histogram", "particles", "reduce", "scan"):
        compute(f"{name}.comp")
    compute("reduce.comp", copy=1)
    compute("nbody.comp", struct.pack("<d", 1e-4))
    for size, inputs in ((64, 256), (128, 1024), (256, 1024)):
        compute("dense_layer.comp", size, inputs)

    hits = [stage(f"pathtrace.{each}") for each in ("rchit", "rahit", "rint")]
    rest = [stage(f"pathtrace.{each}") for each in ("rgen", "rmiss", "rcall")]
    cache.pipeline(9, *rest, libraries=[cache.pipeline(9, *hits, flags=LIBRARY)])

    # The game made these modules, and no pipeline of them.
    stage("raymarch.frag")
    stage("find_nan.comp")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "corpora/game.foz")
    parser.add_argument("--compile", action="store_true", help="first rebuild corpora/permutations")
    arguments = parser.parse_args()
    if arguments.compile:
        compile_permutations()
    cache = Cache()
    record(cache)
    write_atomically(arguments.output, packing.foz(*cache.entries.values()))


if __name__ == "__main__":
    main()
