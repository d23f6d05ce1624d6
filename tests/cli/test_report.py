"""`spvnb report`."""

import re

from click.testing import CliRunner
from handmade import binary, op

from spvnb.cli import main


def report(folder, *options):
    result = CliRunner().invoke(main, ["report", str(folder), "-o", "-", *options])
    assert result.exit_code == 0, result.output
    return result.stdout


def section(page, title):
    return page.split(f"<strong>{title}</strong>")[1].split("</section>")[0]


def test_the_page_stands_alone_and_tells_what_is_notable(examples, tmp_path):
    chosen = examples.select(examples.modules["folder"].isin(["slang", "opencl"]))
    for module in chosen:
        module.save(tmp_path / module.name.replace("/", "-"))
    chosen[0].save(tmp_path / "twin.spv")
    (tmp_path / "<script>.spv").write_bytes(chosen[0].to_bytes()[:-4])
    (tmp_path / "padded.spv").write_bytes(binary(op("Nop")) + bytes(4))
    page = report(tmp_path, "--title", "<b>Mine</b>")

    assert "<title>&lt;b&gt;Mine&lt;/b&gt;</title>" in page
    assert "<script" not in page
    assert str(tmp_path) not in page
    assert set(re.findall(r'(?:src|href)="(#|\w*)', page)) == {"data", "#"}
    assert {"Commonest opcodes", "Opcode mix", "Module sizes"} <= set(
        re.findall('alt="(.*?)"', page)
    )
    largest = chosen.modules["size_bytes"].idxmax().replace("/", "-")
    assert re.search("<code>(.*?)</code>", section(page, "Largest"))[1] == largest
    assert chosen[0].name.replace("/", "-") in section(page, "Repeated")
    assert "&lt;script&gt;.spv" in section(page, "Not loaded")
    assert "zero padding" in section(page, "Loaded with warnings")


def test_tiny_and_wholly_damaged_corpora_get_a_page(tmp_path):
    (tmp_path / "bad.spv").write_bytes(b"")
    assert "bad.spv" in section(report(tmp_path), "Not loaded")
    (tmp_path / "tiny.spv").write_bytes(binary(op("Nop"), op("Nop")))
    assert "tiny.spv" in section(report(tmp_path), "Largest")


def cells(html):
    rows = re.findall("<tr>(<td.*?)</tr>", html)
    return [re.sub("<.*?>", "", row.replace("</td><td", "|<td")).split("|") for row in rows]


def test_the_page_says_what_the_shaders_do(flawed, tmp_path):
    for module in flawed:
        module.save(tmp_path / module.name)
    page = report(tmp_path)

    lint = section(page, "Lint")
    rules = {row[1]: row[2:4] for row in cells(lint)}
    assert rules["divergent_derivative"] == ["2", "2"]
    assert rules.keys() == set(flawed.lint()["rule"])
    assert "water.frag:23" in lint
    assert "texture(foamMap, uv * 8.0)" in lint
    assert "lensDirt" in lint
    assert cells(section(page, "Costliest with their loops"))[0][0] == "clouds.frag.spv"
    assert [row[-1] for row in cells(section(page, "Constant counts"))] == list("7655443")
    needs = {row[1]: row[2] for row in cells(section(page, "What a device must support"))}
    assert needs["Float16"].startswith("shaderFloat16")
    assert "Shader" not in needs
    assert {"Costliest entry points", "Trip counts"} <= set(re.findall('alt="(.*?)"', page))


def test_the_findings_come_first_and_the_contents_lead_to_each_section(flawed, tmp_path):
    for module in flawed:
        module.save(tmp_path / module.name)
    flawed[0].save(tmp_path / "twin.spv")
    (tmp_path / "<b>.spv").write_bytes(b"")
    result = CliRunner().invoke(main, ["report", str(tmp_path), "-o", "-"])
    page = result.stdout

    headings = re.findall('<h2 [^>]*id="(.*?)">(.*?)</h2>', page)
    assert [name for _, name in headings[:3]] == ["Findings", "Problems", "Likely mistakes"]
    contents = page.split("<nav")[1].split("</nav>")[0]
    assert re.findall('href="#(.*?)">(.*?)</a>', contents) == headings
    found = cells(page.split("<h2")[1].replace("</td>\n", "</td>"))
    assert found[0] == ["1", "module could not be loaded: &lt;b&gt;.spv", "Problems"]
    mistakes = [int(row[0]) for row in found if row[2] == "Likely mistakes"]
    assert sum(mistakes) == len(flawed.lint()) + len(flawed[0].lint())
    assert [row[1].split()[-1] for row in found if row[2] == "Cost"] == ["clouds.frag.spv"]
    assert ["1", "module repeats another, but for ids and debug information"] in [
        row[:2] for row in found
    ]
    assert "spvnb table errors" in result.stderr
    assert ".errors" not in page + result.stderr


def test_findings_are_bounded_and_their_source_stays_text(flawed, tmp_path):
    data = flawed["water.frag.spv"].to_bytes().replace(b"shore * ", b"<script>")
    for number in range(15):
        (tmp_path / f"{number}.spv").write_bytes(data)
    quoted = section(report(tmp_path), "Lint")
    assert "14 of 15 findings. The command spvnb lint" in quoted
    assert quoted.count("water += &lt;script&gt;") == 14
