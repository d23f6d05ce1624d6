"""`show_lint`."""

import re

import pytest
from helpers.divergent import divergent_shader

import spvnb


def marked(view):
    """The text of each marked line by its mark, which must be the same in HTML."""
    found = re.findall(r"(?m)\| +(.*)  <-- (.*)$", repr(view))
    assert re.findall(r"← (.*?)</b>", view._repr_html_()) == [mark for _, mark in found]
    return {mark: text for text, mark in found}


def test_a_finding_and_its_cause_are_marked_in_the_source():
    view = divergent_shader().show_lint("divergent_derivative")
    assert marked(view) == {
        "cause": "if (uv.x < 0.5)",
        "here": "color = texture(image, uv); // <b>&",
    }
    assert "// &lt;b&gt;&amp;" in view._repr_html_()
    assert view.table["message"][0] in repr(view)


def test_without_source_they_are_marked_in_the_listing():
    view = divergent_shader(lines=False).show_lint("divergent_derivative", context=0)
    assert marked(view)["cause"].startswith("OpBranchConditional")
    assert "OpImageSampleImplicitLod" in marked(view)["here"]
    assert "OpStore" not in repr(view)


def test_the_summary_counts_all_and_each_rule_gets_a_place(rows):
    view = spvnb.concat([divergent_shader(f"{n}.spv") for n in range(5)]).show_lint(limit=3)
    assert rows(view.summary, "rule severity findings modules") == [
        ("divergent_derivative", "warning", 5, 5),
        ("unwritten_output", "warning", 5, 5),
        ("unused_resource", "note", 5, 5),
    ]
    shown = re.findall(r"(?m)\[(\w+)\]$", repr(view))
    assert shown == ["unwritten_output", "divergent_derivative", "unused_resource"]
    assert "Showing 3 of 15 findings" in view._repr_html_()


def test_a_scan_shows_what_a_corpus_shows(tmp_path):
    divergent_shader().save(tmp_path / "a.spv")
    divergent_shader(lines=False).save(tmp_path / "b.spv")
    scan, expected = spvnb.scan(tmp_path), spvnb.load(tmp_path).show_lint()._repr_html_()
    assert scan.show_lint()._repr_html_() == expected
    assert scan.show_lint(scan.lint())._repr_html_() == expected


def test_findings_are_chosen_as_for_lint_or_given_as_rows():
    module = divergent_shader()
    assert len(module.show_lint(severity="warning", ignore="unwritten_output")) == 1
    assert "1 warning in 1 module" in repr(module.show_lint(module.lint().tail(1)))
    nothing = module.show_lint(severity="error")
    for shown in repr(nothing), nothing._repr_html_():
        assert "no findings" in shown
        assert "Nothing looks wrong by the rules that ran." in shown


def test_names_stay_text():
    view = divergent_shader("<i>.spv", file="<i>", spare="<i>\x1b[2J").show_lint()
    assert "<i>" not in view._repr_html_()
    assert "\x1b" not in repr(view)


def test_wrong_arguments_are_refused():
    module = divergent_shader()
    for given, options, message in [
        (module.instructions, {}, "needs a column 'rule'"),
        (module.lint().assign(severity="fatal"), {}, "severity is one of"),
        (module.lint().assign(position=999), {}, "there is no position 999"),
        (module.lint(), {"severity": "error"}, "go with rules"),
        ("unused", {}, "there is no rule"),
        (None, {"limit": 0}, "limit must be"),
    ]:
        with pytest.raises(spvnb.SpirvError, match=message):
            module.show_lint(given, **options)
