"""Trip counts worked out by hand, for plain and optimised code alike."""

import pytest
from helpers.building import rows
from hypothesis import given
from hypothesis import strategies as st

from spvnb.analysis.values.counters import Counter, Recurrence, Term, passes
from spvnb.analysis.values.ssa.arithmetic import fold
from spvnb.grammar import Op

# Each has the trip count, the most trips, and whether it is divergent. @ is some work.
LOOPS = {
    "for (int i = 0; i < 10; i++) @": (10, 10, False),
    "for (int i = 0; i <= 10; i++) @": (11, 11, False),
    "for (int i = -3; 4 > i; i += 2) @": (4, 4, False),
    "for (int i = 10; i > 0; i -= 3) @": (4, 4, False),
    "for (int i = 10; i != -2; i -= 3) @": (4, 4, False),
    "for (int i = 0; i + 1 < 10; i++) @": (9, 9, False),
    "for (uint i = 0; i < 4000000000u; i++) @": (4_000_000_000, 4_000_000_000, False),
    "for (uint i = 7; i < 8; i--) @": (8, 8, False),
    "for (uint i = 7; i >= 0; i--) @": (None, None, False),
    "for (int i = 0; i != 7; i += 2) @": (None, None, False),
    "for (int i = 1; i < 100; i *= 3) @": (5, 5, False),
    "for (int i = 1; i <= 64; i <<= 1) @": (7, 7, False),
    "for (uint i = 256; i > 0; i >>= 1) @": (9, 9, False),
    "for (int i = 100; i > 0; i /= 10) @": (3, 3, False),
    "for (float i = 0.0; i < 2.0; i += 0.25) @": (8, 8, False),
    "for (float i = 0.0; i <= 1.0; i += 0.1) @": (10, 10, False),  # The sum is 1.0000001.
    "for (float i = 1.0; i > 0.1; i *= 0.5) @": (4, 4, False),
    "for (int i = 0; float(i) < 2.5; i++) @": (3, 3, False),
    "for (int i = 0, j = 9; i < j; i++, j--) @": (5, 5, False),
    "int i = 0; while (i++ < 4) @": (4, 4, False),
    "int i = 0; do { @ i++; } while (i < 4);": (4, 4, False),
    "int i = 9; do { @ i++; } while (i < 4);": (1, 1, False),
    "for (int i = 0; ; i++) { if (i >= 4) break; @ }": (4, 4, False),
    "int i = 0; for (;;) { @ if (++i == 4) break; }": (4, 4, False),
    "for (int i = 0; ; i++) { @ if (i == 4) break; }": (5, 5, False),
    "int i = 0; while (true) { color += shade; if (i >= 3) break; i++; }": (4, 4, False),
    "int n = 4; for (int i = 0; i < max(n, 2); i++) @": (4, 4, False),
    "for (int i = 0; i < 8; i = min(i + 3, 8)) @": (3, 3, False),
    "int n = 3; n *= 2; for (int i = 0; i < n; i++) @": (6, 6, False),
    "ivec2 i = ivec2(1, 4); for (; i.x < i.y; i.x++) results[i.x] = 1.0;": (3, 3, False),
    "for (int i = 0; i < 8; i++) { if (uv.x > i) continue; @ }": (8, 8, False),
    "for (int i = 0; i < 8; i++) { if (i == 5) break; @ }": (6, 6, False),
    "for (int i = 0; i < 8; i++) { if (u.scale > i) break; @ }": (None, 8, False),
    "for (int i = 0; i < 8; i++) { if (uv.x > i) return; @ }": (None, 8, True),
    "for (int i = 0; i < 8 && i < id; i++) @": (None, 8, True),
    "for (int i = 0; given[i] > 0.0 && i < 8; i++) @": (None, 8, False),
    "for (int i = 0; ; i++) { if (i >= 8 || given[i] > 0.0) break; @ }": (None, 8, False),
    "for (int i = 0; i < min(u.count, 16); i++) @": (None, 16, False),
    "for (int i = 0; i < u.count; i++) @": (None, None, False),
    "for (int i = id; i < 8; i++) @": (None, None, True),
    "for (int i = 0; i < 8; i++) { @ if (u.count > 0) i--; }": (None, None, False),
}
FIGURES = ("trip_count", "max_trip_count", "divergent")


@pytest.mark.parametrize(("body", "expected"), LOOPS.items())
def test_a_loop(both_forms, body, expected):
    for form in both_forms(body.replace("@", "results[int(i)] = 1.0;")):
        assert rows(form, form.loops, *FIGURES) == [expected]


def test_a_loop_in_a_function_counts_for_all_its_callers(both_forms):
    top = "void fill(int n) { for (int i = 0; i < n; i++) results[i] = 1.0; }"
    for calls, expected in (("fill(4); fill(4);", (4, 4)), ("fill(4); fill(6);", (None, 6))):
        plain, _ = both_forms(calls, top=top)
        assert rows(plain, plain.loops, *FIGURES[:2]) == [expected]


def test_work_after_a_loop_is_not_taken_for_work_before_an_inner_test(both_forms):
    for form in both_forms(
        """int y = 0;
        while (true) { if (y++ >= 2) break; for (int x = 0; x < 3; x++) results[x] = 1.0; }
        color = shade;"""
    ):
        assert rows(form, form.loops, "trip_count") == [2, 3]


def test_a_loop_that_takes_no_second_turn(both_forms):
    plain, _ = both_forms(
        """do { color = shade; } while (false); while (false) color = u.tint;
        for (int i = 5; i < 5; i++) color = u.tint; while (id > 0) { color = u.tint; break; }"""
    )
    assert rows(plain, plain.loops, *FIGURES[:2]) == [(1, 1), (0, 0), (0, 0), (None, 1)]


def test_a_bound_that_can_be_specialized_is_not_certain(both_forms):
    top = "layout(constant_id = 0) const int N = 5;"
    plain, _ = both_forms("for (int i = 0; i < N; i++) results[i] = 1.0;", top=top)
    assert rows(plain, plain.loops, *FIGURES) == [(None, None, False)]


INTEGER_TESTS = [Op.IEqual, Op.INotEqual, Op.SLessThan, Op.ULessThanEqual, Op.SGreaterThanEqual]
BYTES = st.integers(0, 255)


@given(st.sampled_from(INTEGER_TESTS), BYTES, st.integers(1, 255), BYTES, st.booleans())
def test_a_solved_count_is_what_stepping_gives(opcode, start, step, limit, wanted):
    counters = Recurrence((start,), (Term(Op.IAdd, Counter(0), step, 8, 8),))
    results = [fold(opcode, (start + n * step) % 256, limit, 8, 1)[1] for n in range(257)]
    stepped = next((n for n, result in enumerate(results) if result != wanted), None)
    assert passes(Term(opcode, Counter(0), limit, 8, 1), wanted, counters) in (stepped, None)
