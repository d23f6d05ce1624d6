"""The explorer's filters on 100,000 modules, and its listing of one of 35,000 instructions.

Filters race against selecting and counting afresh. The listing is timed in real JupyterLab and
Chromium, by the page's clock, from an event to the end of the first frame that shows its answer.
Each round reads the module anew, so neither the browser nor the kernel has kept anything of it.
Actions come a second apart.
"""

import math
import statistics
import sys
import tempfile
from pathlib import Path

import psutil
from big_modules import updates
from harness import corpus_parser, distinct_copies, median_seconds, race, read_corpus, seconds

import spvnb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browser import chromium
from helpers.tools import need
from lab import jupyterlab

MODULES = 100_000
FILTERS = {
    "name": "frag",
    "stage": "Fragment",
    "capability": "Shader",
    "opcode": "OpLoad",
}

STATEMENTS, START, ROUNDS, ALLOWED = 6_900, 30_000, 9, 1 / 3
OPENING = "import spvnb\nexplorer = spvnb.read('big.spv').explore()\nexplorer"
TIMER = """async (output, [act, isDone]) => {
    const part = name => output.querySelector(`[data-part=${name}]`);
    const back = output.querySelector('.sv-explorer-position button');
    const line = at => part('lines').querySelector(`[data-position="${at}"]`);
    const link = text => [...part('lines').querySelectorAll('a')].find(a => a.text == text);
    const marked = () => part('lines').querySelector('[aria-current=true]')?.textContent ?? '';
    const isFilled = name => !part(name).querySelector('pre:not([data-position])');
    const [action, condition] = [act, isDone].map(code => eval(`() => ${code}`));
    const start = performance.now();
    await new Promise(shown => {
        const observer = new MutationObserver(() => {
            if (condition() && isFilled('lines') && isFilled('found')) shown(observer.disconnect());
        });
        observer.observe(output, {subtree: true, childList: true, attributes: true});
        action();
    });
    await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
    return (performance.now() - start) / 1000;
}"""
# Each is what is done, and what then shows. Back is enabled only once Python has answered.
ACTIONS = {
    "follow an id to a far definition": (
        "link('%float').click()",
        "marked().includes('OpTypeFloat') && !back.disabled",
    ),
    "find its 20,000 uses": (
        "part('uses').click()",
        "part('title').textContent.includes('uses') && part('found').querySelector('pre')",
    ),
    "go back": ("back.click()", "back.disabled && !marked().includes('OpType')"),
    "search for text": (
        "(part('search').value = 'opfmul', part('search').dispatchEvent(new Event('input')))",
        "part('found').querySelector('mark')",
    ),
    "scroll to a page not yet fetched": ("part('lines').scrollTop = 18 * 15_000", "line(15_000)"),
}


def cpu_of_children():
    """Unlike the page's clock, this hardly depends on what else the machine is doing."""
    return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True))


def time_listing():
    data, times = updates(STATEMENTS), {name: [] for name in ACTIONS}
    cpu_times = {name: [] for name in ACTIONS}
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab(Path(folder)) as server,
        chromium(need("chromium")) as browser,
    ):
        (server.root / "big.spv").write_bytes(data)
        lab = server.open(browser, [OPENING])
        lab.run_all()
        output = lab.output(0)
        for _ in range(ROUNDS + 1):
            # The listing opens last, so that it gets only the pages around the start.
            lab.evaluate("setattr(explorer, 'view', 'summary')")
            lab.evaluate("setattr(explorer, 'module', spvnb.read('big.spv'))")
            lab.evaluate(f"setattr(explorer, 'position', {START})")
            lab.evaluate("setattr(explorer, 'view', 'listing')")
            output.locator(f"[data-position='{START}'][aria-current=true]").wait_for()
            for name, action in ACTIONS.items():
                lab.page.wait_for_timeout(1000)  # for the page to finish with the step before
                before = cpu_of_children()
                times[name].append(output.evaluate(TIMER, action))
                cpu_times[name].append(cpu_of_children() - before)
    print(f"{len(spvnb.read(data).instructions):,} instructions; {ALLOWED:.3f} s are allowed")
    for name, (first, *later) in times.items():
        print(
            f"{name}: median {statistics.median(later):.3f} s, slowest {max(later):.3f} s, "
            f"first in a new kernel {first:.3f} s; "
            f"CPU of browser, server and kernel {statistics.median(cpu_times[name]):.3f} s"
        )


def time_filters(binaries):
    corpus = spvnb.load(dict(distinct_copies(binaries, math.ceil(MODULES / len(binaries)))))
    print(corpus)
    race("open", corpus.explore, "stats.opcodes()", corpus.stats.opcodes, rounds=1)
    explorer = corpus.explore()
    for key, value in FILTERS.items():
        on, off = median_seconds(
            lambda key=key, value=value: explorer.filter(**{key: value}),
            lambda key=key: explorer.filter(**{key: None}),
        )
        print(f"filter by {key}: {on:.3f} s, and {off:.3f} s to remove it")

    fragments = corpus.modules["stages"] == "Fragment"
    race(
        "filter and histogram",
        lambda: explorer.filter(stage="Fragment"),
        "select() and stats.opcodes()",
        lambda: corpus.select(fragments).stats.opcodes(),
        rounds=1,
    )
    markov = corpus.explore_markov()
    print(f"Markov explorer, a new gap: {seconds(lambda: setattr(markov, 'gap', 1)):.3f} s")
    print(f"another opcode: {seconds(lambda: setattr(markov, 'opcode', 'OpStore')):.3f} s")


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--only", choices=["filters", "listing"])
    arguments = parser.parse_args()
    if arguments.only != "listing":
        time_filters(read_corpus(arguments.corpus))
    if arguments.only != "filters":
        time_listing()


if __name__ == "__main__":
    main()
