"""Asking headless Chromium about a page."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

_OFFLINE = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars"
)


def chromium(page, *options):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "install chromium"
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [program, *_OFFLINE.split(), *as_root, f"--user-data-dir={profile}", *options, page.as_uri()]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def ask(page, width, expression, *options):
    """The value of a JavaScript expression in `page`, a document. A frame around the page runs it."""
    with tempfile.TemporaryDirectory() as folder:
        frame = Path(folder, "frame.html")
        frame.write_text(
            f'<meta charset="utf-8"><iframe src="{page.as_uri()}" width="{width}"></iframe><output></output><script>'
            "onload = () => { const page = frames[0].document;"
            f"document.querySelector('output').textContent = JSON.stringify({expression}); }}</script>"
        )
        dom = chromium(frame, "--allow-file-access-from-files", "--dump-dom", *options)
    return json.loads(html.unescape(re.search("<output>(.*?)</output>", dom, re.DOTALL)[1]))
