"""What the course accepts is valid, and it accepts what is right however that is written.

SPVNB_MUTANTS and SPVNB_SEED choose more mutants, or others.
"""

import os
import random
import re
from contextlib import suppress

import pytest
from helpers.course import check
from helpers.course_answers import RIGHT, as_answer, for_validator, mutated

import spvnb

MUTANTS = int(os.environ.get("SPVNB_MUTANTS", "3000"))
SEED = os.environ.get("SPVNB_SEED", "0")


def validate(also_validate, number, answer):
    module, environment = for_validator(number, answer)
    also_validate(module.to_bytes(), "--target-env", environment)


def renamed(text, rng):
    """With other names, or numbers, for the ids that it defines."""
    own = re.findall(r"(%\w+) =", text)
    numbers = rng.sample(range(1, 200), len(own))
    names = {id_: f"%{rng.choice(['', 'n', '_'])}{n}" for id_, n in zip(own, numbers, strict=True)}
    return re.sub(r"%\w+", lambda id_: names.get(id_[0], id_[0]), text)


def reordered(text, rng):
    """With neighbours swapped that compute values or declare types, and are independent."""
    lines = text.strip().split("\n")
    for at in rng.choices(range(len(lines) - 1), k=2 * len(lines)):
        pair = [re.match(r" *(%\w+) = Op(F[A-Z]|DPd|Select|Type|Load.*%x)", s) for s in lines[at:]]
        if pair[0] and pair[1] and pair[0][1] not in lines[at + 1].split():
            lines[at : at + 2] = lines[at + 1], lines[at]
    return "\n".join(lines)


@pytest.mark.parametrize("number", RIGHT)
def test_right_answers_pass_with_other_instructions_names_and_order(number, also_validate):
    rng = random.Random(SEED)
    for text in RIGHT[number]:
        for variant in (text, *(renamed(reordered(text, rng), rng) for _ in range(3))):
            answer = as_answer(number, variant)
            assert (verdict := check(number, answer)).status == "right", (verdict, variant)
            validate(also_validate, number, answer)


@pytest.mark.parametrize("number", RIGHT)
def test_every_mutant_that_is_accepted_passes_spirv_val(number, need, also_validate):
    need("spirv-val")
    rng, accepted = random.Random(f"{SEED} {number}"), []
    count = MUTANTS * len(RIGHT[number]) // sum(map(len, RIGHT.values()))
    for _ in range(count):
        # Accepted mutants are mutated further, which leads far from the answers that were given.
        text = mutated(rng.choice(rng.choice([RIGHT[number], accepted or RIGHT[number]])), rng)
        if (answer := as_answer(number, text)) is None:
            continue
        verdict = check(number, answer)
        assert "Trying it gave" not in verdict.message, text
        if verdict.status == "right" and text not in accepted:
            validate(also_validate, number, answer)
            accepted.append(text)
    print(f"{number}: {len(accepted):,} distinct mutants of {count:,} were accepted")
    assert 0 < len(accepted) < count // 2


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
def test_a_module_with_a_changed_word_is_accepted_only_if_valid(need, also_validate):
    need("spirv-val")
    rng, right, accepted = random.Random(SEED), as_answer("7.3", RIGHT["7.3"][0]), 0
    for _ in range(MUTANTS // 15):
        words = right.words.copy()
        at = rng.randrange(rng.choice([5, len(words), len(words), len(words)]))
        words[at] = rng.choice([rng.randrange(24), words[at] ^ 1 << rng.randrange(32)])
        with suppress(spvnb.SpirvError):
            if check("7.3", spvnb.read(words.tobytes())).status == "right":
                also_validate(words.tobytes(), "--target-env", "vulkan1.3")
                accepted += 1
    print(f"7.3: {accepted:,} of {MUTANTS // 15:,} with a changed word were accepted")
    assert accepted


@pytest.mark.parametrize(
    ("before", "line", "message"),
    [
        ("%float =", 'OpName %main "late"', "OpName stands too late"),
        ("OpMemoryModel", '%n = OpExtInstImport "NonSemantic.DebugPrintf"', "needs the extension"),
    ],
)
def test_debug_information_must_keep_the_rules_too(before, line, message):
    answer = as_answer("7.3", RIGHT["7.3"][0].replace(before, f"{line}\n{before}"))
    assert message in check("7.3", answer).message
