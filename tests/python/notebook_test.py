import base64
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module", autouse=True)
def registered_kernel(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("jupyter")
    command = [sys.executable, "-m", "sgbl.kernel", "install", "--prefix", prefix]
    subprocess.run(command, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", os.fspath(prefix / "share/jupyter"))
        patch.setenv("IPYTHONDIR", os.fspath(prefix))
        yield


@pytest.fixture(scope="module")
def kernel(registered_kernel):
    manager, client = start_new_kernel(kernel_name="sgbl")
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def run(kernel, code, on_message=lambda content: None):
    """The reply, and what was shown as a list of its types and contents."""
    shown = []

    def note(message):
        if message["msg_type"] not in ("status", "execute_input"):
            shown.append((message["msg_type"], message["content"]))
            on_message(message["content"])

    reply = kernel[1].execute_interactive(code, output_hook=note, timeout=120)
    return reply["content"], shown


def test_cells_keep_their_variables_and_show_text_in_order(kernel):
    assert run(kernel, "local x = 6")[1] == []
    _, shown = run(kernel, "print('first')\nx * 7")
    assert [kind for kind, _ in shown] == ["stream", "execute_result"]
    assert shown[1][1]["data"] == {"text/plain": "42"}


def test_a_table_holds_text_as_text(kernel):
    _, shown = run(kernel, 'sgbl.ones(1, 1):set_labels({ names = { "<b>" } })')
    assert "<th>&lt;b&gt;</th>" in shown[0][1]["data"]["text/html"]


def test_an_error_ends_the_cell_and_has_its_hint(kernel):
    reply, shown = run(kernel, "y = 1\ny += 1\ny = 3")
    assert reply["status"] == "error"
    assert reply["traceback"][0].startswith("stdin:2:")
    assert "y = y + ..." in shown[0][1]["evalue"]
    assert run(kernel, "y")[1][0][1]["data"]["text/plain"] == "1"


def test_a_live_plot_is_redrawn_in_its_place(kernel):
    _, shown = run(kernel, "live = sgbl.plot.live({ interval = 0 })\nlive:add(1, 2)\nlive:close()")
    assert [kind for kind, _ in shown] == ["display_data", "update_display_data"]
    assert shown[0][1]["transient"] == shown[1][1]["transient"]
    assert base64.b64decode(shown[1][1]["data"]["image/png"]).startswith(b"\x89PNG")


def test_an_interrupt_stops_work_that_shows_progress(kernel):
    has_interrupted = []

    def interrupt_once(content):
        if not has_interrupted and "waiting" in content.get("data", {}).get("text/plain", ""):
            has_interrupted.append(True)
            kernel[0].interrupt_kernel()

    code = (
        'kept = 5\nbar = sgbl.progress(nil, { label = "waiting" })\nwhile true do bar:update() end'
    )
    assert run(kernel, code, interrupt_once)[0]["ename"] == "KeyboardInterrupt"
    assert run(kernel, "kept")[1][0][1]["data"]["text/plain"] == "5"


def test_completion_and_help(kernel):
    client, code = kernel[1], "é = 1\nsgbl.sample(model, { warm })"
    reply = client.complete(code, len(code) - 3, reply=True, timeout=120)["content"]
    assert reply["matches"] == ["warmup"]
    assert code[reply["cursor_start"] : reply["cursor_end"]] == "warm"
    page = client.inspect("sgbl.zeros(2, ", reply=True, timeout=120)["content"]["data"]
    assert "sgbl.zeros" in page["text/plain"]


@pytest.mark.parametrize("language", ["lua", "python"])
def test_the_radon_notebook(language):
    notebook = nbformat.read(EXAMPLES / f"radon_{language}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120).execute()
    outputs = [item.get("data", {}) for cell in notebook.cells for item in cell.get("outputs", [])]
    assert any("image/png" in data for data in outputs)
    comparison = next(data for data in outputs if "elpd" in data.get("text/html", ""))
    assert comparison["text/html"].index("varying") < comparison["text/html"].index("pooled")
