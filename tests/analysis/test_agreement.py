"""The tables against one another, over the examples and the awkward inputs."""

import re
from collections import defaultdict

import pytest
from helpers.inputs import all_awkward

import spvnb

BUFFERS = ["uniform_buffer", "storage_buffer", "push_constant", "shader_record"]
KEYS = ["module", "entry_point", "stage", "id"]


@pytest.fixture(scope="module")
def corpus(examples):
    return spvnb.concat([examples, all_awkward()])


def plain(table):
    return table.astype(dict.fromkeys(table.select_dtypes("category"), object))


def test_a_buffer_is_read_and_written_alike_in_every_table(corpus):
    points = plain(corpus.entry_points)[["module", "entry_point", "stage", "function"]]
    used = plain(corpus.globals_used).rename(columns={"variable": "id"}).merge(points)
    buffers = plain(corpus.resources.query("kind in @BUFFERS"))
    ranges = plain(corpus.active_ranges).groupby(KEYS, as_index=False)[["read", "written"]].any()
    members = plain(corpus.members.query("kind in @BUFFERS"))
    members = members.groupby(KEYS, as_index=False)[["read", "written"]].any()

    def facts(table, column):
        return set(table[table[column]].merge(buffers[KEYS])[KEYS].itertuples(index=False))

    for column in ("read", "written"):
        assert len(facts(buffers, column)) > 50
        assert facts(buffers, column) == facts(used, column) == facts(ranges, column)
        assert facts(buffers, column) == facts(members, column)


def steps(path):
    return [None if step == "[]" else step for step in re.findall(r"\[[^]]*\]|[^.[]+", path)]


def test_each_access_of_a_buffer_meets_one_of_its_active_ranges(corpus):
    ranges = defaultdict(list)
    for each in corpus.active_ranges.itertuples():
        ranges[each.module, each.id].append((steps(each.path), each.read, each.written))
    buffers = plain(
        corpus.resources.query(
            "kind in @BUFFERS and used and array_length.isna() and not runtime_array"
        )
    )
    reachable = plain(corpus.functions.query("reachable"))[["module", "id"]].rename(
        columns={"id": "function"}
    )
    accesses = plain(corpus.accesses).merge(reachable).rename(columns={"variable": "id"})
    accesses = accesses.merge(buffers[["module", "id"]].drop_duplicates())
    assert len(accesses) > 500
    for access in accesses.itertuples():
        path = steps(access.path[len(access.name or f"%{access.id}") :])
        path = [f"_m{step}" if step.isdecimal() else step for step in path]
        assert any(
            (read if access.kind == "read" else written)
            and all(
                a is None or a == b or b[1:-1].isidentifier()
                for a, b in zip(own, path, strict=False)
            )
            for own, read, written in ranges[access.module, access.id]
        ), access


def test_variables_agree_with_the_functions_that_use_them(corpus):
    variables, used = plain(corpus.variables), plain(corpus.globals_used)
    declared = corpus.instructions["opcode"].isin(["OpVariable", "OpUntypedVariableKHR"])
    assert len(variables) == declared.sum()
    for column in ("read", "written", "atomic"):
        ours = variables[variables[column] & variables["function"].isna()][["module", "id"]]
        theirs = used[used[column]][["module", "variable"]]
        assert set(map(tuple, ours.to_numpy())) == set(map(tuple, theirs.to_numpy())) != set()


def test_a_function_is_pure_if_all_its_blocks_are(corpus):
    blocks = plain(corpus.blocks).groupby(["module", "function"])["pure"].all()
    functions = plain(corpus.functions.query("num_blocks > 0")).set_index(["module", "id"])
    assert blocks.to_dict() == functions["pure"].to_dict()


def test_code_counts_alike_stripped_and_without_debug_instructions(corpus):
    """Stripping also takes the declarations that only debug instructions need."""
    stripped = corpus.remap(spvnb.Remap.STRIP)
    ignoring = corpus.stats.ngrams(1, by="module", debug=False)
    assert ignoring.to_csv() == stripped.stats.ngrams(1, by="module", debug=True).to_csv()


def test_what_is_stripped_is_what_a_diff_ignores(corpus):
    debug_builds = [module for module in corpus if "-debug/" in module.name]
    for module in [*debug_builds[::3], *list(corpus)[::17]]:
        stripped = module.remap(spvnb.Remap.STRIP)
        assert spvnb.diff(module, stripped, debug=False).changes.empty, module.name
    assert not spvnb.diff(debug_builds[0], debug_builds[0].remap(spvnb.Remap.STRIP)).changes.empty


def test_a_debug_set_that_the_grammar_lacks_is_debug_information_everywhere():
    code = """OpCapability Kernel\n{}\nOpMemoryModel Logical OpenCL
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n{}"""
    bare = spvnb.assemble(code.format("", ""))
    module = spvnb.assemble(
        code.format('%1 = OpExtInstImport "SPIRV.debug"', "!0x0005000C %void %9 %1 !0")
    )
    assert len(module.instructions) == len(bare.instructions) + 2
    assert (
        module.remap(spvnb.Remap.STRIP).instructions["opcode"].equals(bare.instructions["opcode"])
    )
    assert "OpExtInst" not in set(module.stats.opcodes(debug=False)["opcode"])
    assert "OpExtInst " not in str(module.disassemble(debug=False))
    assert spvnb.diff(module, bare, debug=False).changes.empty


def test_a_search_merges_the_loads_that_a_remap_forwards(build):
    def merged_and_forwarded(notes):
        module = build(
            "%a = OpLoad %int %v | %b = OpLoad %int %v | %c = OpIAdd %int %a %b | OpReturn",
            top="%v = OpVariable %private_int Private",
            notes=notes,
        )
        forwarded = module.remap(spvnb.Remap.OPT_FWD_LS)
        return len(module.search("OpIAdd(x, x)", merge_loads=True)), len(
            forwarded.search("OpIAdd(x, x)")
        )

    assert merged_and_forwarded("") == (1, 1)
    assert merged_and_forwarded("OpDecorate %v Volatile") == (0, 0)


def test_loads_merge_through_indices_that_are_loaded_twice(build):
    module = build(
        """%i1 = OpLoad %int %i | %p1 = OpAccessChain %private_int %v %i1 | %a = OpLoad %int %p1
        %i2 = OpLoad %int %i | %p2 = OpAccessChain %private_int %v %i2 | %b = OpLoad %int %p2
        %c = OpIMul %int %a %b | OpReturn""",
        top="""%array = OpTypeArray %int %two | %to_array = OpTypePointer Private %array
            %v = OpVariable %to_array Private | %i = OpVariable %private_int Private""",
    )
    assert len(module.search("OpIMul(x, x)", merge_loads=True)) == 1
