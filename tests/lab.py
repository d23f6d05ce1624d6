"""A real JupyterLab on loopback, which reads and writes only below one scratch folder.

def test_something(server, browser):
    lab = server.open(browser, ["import spvnb", "spvnb.examples().explore()"])
    lab.run_all()
    lab.output(1).get_by_label("Stage").select_option("Vertex")
    lab.page.close()

Closing a page shuts down its kernel. The fixture `browser` closes its pages after each file.
"""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import nbformat
from playwright.sync_api import Expect

PATIENCE = 180
"""Seconds before a wait fails. A kernel's first calls compile, perhaps on a busy machine."""

expect = Expect()
expect.set_options(timeout=PATIENCE * 1000)

UNHURRIED = f"""{{
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    AbortSignal.timeout = milliseconds => timeout(Math.max(milliseconds, {PATIENCE * 1000}));
}}"""
"""anywidget gives up on a widget that is not set up in two seconds, as on a busy machine."""

OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # keeps every cell in the page
}


@dataclass
class Notebook:
    page: object
    errors: list = field(default_factory=list)

    def __post_init__(self):
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or ""))

    def faults(self):
        """What the views' handlers and the widgets' scripts have thrown."""
        return [stack for stack in self.errors if re.search(r"Element\.on\w+|blob:", stack)]

    def command(self, name, **arguments):
        run = "([name, args]) => { jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(run, [name, arguments])

    def set_theme(self, theme):
        """It returns once the page has that theme, "light" or "dark"."""
        body, name = self.page.locator("body"), f"JupyterLab {theme.capitalize()}"
        if body.get_attribute("data-jp-theme-name") != name:
            self.command("apputils:change-theme", theme=name)
        expect(body).to_have_attribute("data-jp-theme-name", name)
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def cell(self, number):
        return self.page.locator(".jp-Notebook .jp-CodeCell").nth(number)

    def output(self, number):
        """Without the script that follows an explorer, which shows nothing."""
        return self.cell(number).locator(".jp-OutputArea-output:not(:has(> script:only-child))")

    def run_all(self):
        self.command("notebook:run-all-cells")
        last = self.page.locator(".jp-Notebook .jp-CodeCell .jp-InputPrompt").last
        errors = self.page.locator(".jp-OutputArea-output", has_text="Traceback (most recent")
        done = last.filter(has_text="]:").filter(has_not_text="*").filter(has_not_text="[ ]")
        done.or_(errors).first.wait_for()
        assert errors.all_inner_texts() == []

    def evaluate(self, expression):
        """The repr of a Python expression, in the notebook's kernel."""
        ask = """async code => {
            const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
            const request = {code: '', silent: true, user_expressions: {answer: code}};
            return (await kernel.requestExecute(request).done).content.user_expressions.answer;
        }"""
        answer = self.page.evaluate(ask, expression)
        assert answer["status"] == "ok", answer
        return answer["data"]["text/plain"]


@dataclass
class Server:
    url: str
    token: str
    root: Path
    process: subprocess.Popen

    def open(self, browser, cells, *, theme="light", width=1280, height=1000):
        """A new notebook of these code cells, once its kernel is ready."""
        name = f"notebook-{len(list(self.root.glob('*.ipynb')))}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.root / name)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.on("close", lambda _: self._shut_down(name))
        page.set_default_timeout(PATIENCE * 1000)
        page.add_init_script(UNHURRIED)
        page.goto(f"{self.url}/doc/tree/{name}?token={self.token}")
        page.wait_for_function(
            """() => {
                const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
                const kernel = context?.session?.kernel;
                return kernel?.connectionStatus == 'connected' && kernel.status == 'idle';
            }"""
        )
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        opened = Notebook(page)
        opened.set_theme(theme)  # The server remembers the one that was set last.
        return opened

    def ask(self, path, method="GET"):
        """The answer of the server's REST API."""
        request = Request(f"{self.url}/api/{path}?token={self.token}", method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE) as answer:
            return json.loads(answer.read() or "null")

    def _shut_down(self, name):
        for session in self.ask("sessions") if self.process.poll() is None else []:
            if session["path"] == name:
                self.ask(f"sessions/{session['id']}", "DELETE")


def _environment(folder):
    for plugin, values in SETTINGS.items():
        path = folder / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {key: str(folder / name) for key, name in folders.items()} | {"PATH": path}


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _address(process, folder):
    """From the file that the server writes once it listens; it moves on if its port was taken."""
    announcement = folder / "runtime" / f"jpserver-{process.pid}.json"
    for _ in range(PATIENCE * 10):
        try:
            return json.loads(announcement.read_text())["url"].rstrip("/")
        except (FileNotFoundError, json.JSONDecodeError):
            try:
                process.wait(timeout=0.1)
                break
            except subprocess.TimeoutExpired:
                continue
    raise AssertionError(f"JupyterLab did not start:\n{(folder / 'server.log').read_text()}")


@contextmanager
def jupyterlab(folder):
    root, token = folder / "notebooks", secrets.token_hex()
    root.mkdir()
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", *OFFLINE),
        *("--ip=127.0.0.1", f"--port={_free_port()}", "--LabApp.expose_app_in_browser=True"),
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    with (folder / "server.log").open("w") as log:
        environment = _environment(folder) | {"JUPYTER_TOKEN": token, "SPVNB_PROGRESS": "0"}
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=log, stderr=log)
    try:
        yield Server(_address(process, folder), token, root, process)
    finally:
        process.terminate()  # which also shuts down its kernels
        try:
            process.wait(timeout=30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
