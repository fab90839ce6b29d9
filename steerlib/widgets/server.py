"""A Voilà server for one notebook cell, which stops each kernel when its page closes."""

import re
import webbrowser
from collections.abc import AsyncIterator
from importlib.resources import files
from logging import LogRecord
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import nbformat
from nbclient.exceptions import DeadKernelError
from tornado.ioloop import IOLoop
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

# A page that closes normally stops its kernel at once. Culling covers one that crashes.
DISCONNECTED_KERNEL_TIMEOUT_SECONDS = 40
CULL_INTERVAL_SECONDS = 5
_KERNEL_ID = re.compile(r'"kernelId": "([\w-]+)"')


class PageHandler(TornadoVoilaHandler):
    """Streams the page. Voilà starts a kernel for each request."""

    kernel_id: str | None = None
    is_closed = False

    async def get_generator(self, path: str | None = None) -> AsyncIterator[str]:
        # Reading the token sets the `_xsrf` cookie, which the page's shutdown request must echo.
        _ = self.xsrf_token
        async for html in super().get_generator(path):
            if not self.kernel_id and (match := _KERNEL_ID.search(html)):
                self.kernel_id = match[1]
                self._stop_abandoned_kernel()
            yield html
        if self.kernel_id:
            script = files(__package__).joinpath("server.js").read_text("utf-8")
            yield f'<script type="module">{script}</script>'

    def on_connection_close(self) -> None:
        self.is_closed = True
        self._stop_abandoned_kernel()

    def _stop_abandoned_kernel(self) -> None:
        """Stop the kernel of a page that closed while loading, and so cannot request it."""
        if self.is_closed and self.kernel_id in self.kernel_manager:
            IOLoop.current().add_callback(
                self.kernel_manager.shutdown_kernel, self.kernel_id, now=True
            )


class StudioServer(Voila):
    def init_handlers(self) -> list[Any]:
        self.log.addFilter(_should_log)
        return [
            (pattern, PageHandler if handler is TornadoVoilaHandler else handler, *options)
            for pattern, handler, *options in super().init_handlers()
        ]

    def launch_browser(self) -> None:
        print(f"The studio is at {self.display_url}\nPress Ctrl-C to stop it.", flush=True)
        # Voilà's implementation omits the token. Some browsers block until they are closed.
        Thread(target=webbrowser.open, args=[self.display_url], daemon=True).start()


def _should_log(record: LogRecord) -> bool:
    """Omit the errors that follow stopping a kernel whose page closed while loading."""
    is_traceback = record.exc_info and isinstance(record.exc_info[1], DeadKernelError)
    return not (is_traceback or "Kernel died while waiting" in record.getMessage())


def serve_cell(source: str) -> None:
    """Serve the output of the Python code `source` until interrupted."""
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source)],
        metadata={"title": "steerlib studio", "kernelspec": kernel},
    )
    with TemporaryDirectory() as directory:
        nbformat.write(notebook, path := Path(directory, "studio.ipynb"))
        StudioServer.launch_instance(
            [
                str(path),
                "--Voila.ip=127.0.0.1",
                "--token",
                "--Voila.log_level=ERROR",
                f"--MappingKernelManager.cull_idle_timeout={DISCONNECTED_KERNEL_TIMEOUT_SECONDS}",
                f"--MappingKernelManager.cull_interval={CULL_INTERVAL_SECONDS}",
            ]
        )
