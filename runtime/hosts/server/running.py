"""The service's process: it listens, fires the timers, and stops when it is told to."""

import os
import signal
import socket
import threading
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox
from turnchart.runtime.conversation.delivery.worker import Pace, Worker
from turnchart.runtime.hosts.server.service import Service

_LAST_CALLS = 10
"""Seconds that calls in flight get to finish, after a signal."""
_KEEP_ALIVE = 75
"""Longer than clients and proxies keep an idle connection, so that none is closed under a request."""


class _LeftToClients(Outbox):
    """The worker takes nothing from it, and so only fires timers."""

    def lease(self, *_arguments: Any, **_keywords: Any) -> list[Delivery]:
        return []


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, UnicodeError) as error:
        raise InvalidSetting(f"cannot listen on {host} port {port}: {error}. See --host and --port.") from None
    # Connections inherit it. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(
    app: ASGIApp, service: Service, listener: socket.socket, pace: Pace, ready: Callable[[], None], *, watch_stdin: bool
) -> None:
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_LAST_CALLS,
    )
    server = uvicorn.Server(config)
    timers = Worker(_LeftToClients(service.runtime, service.outbox.retries), print, pace)

    def stop(*_signal: object) -> None:
        server.should_exit = True

    def then_stop(work: Callable[[], None]) -> threading.Thread:
        def job() -> None:
            try:
                work()
            finally:
                stop()

        return threading.Thread(target=job, name="turnchart-serve", daemon=True)

    # uvicorn raises a signal again once it has stopped, which would end the process with an error.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    ready()
    if watch_stdin:
        then_stop(_read_to_the_end).start()
    firing = then_stop(timers.run)
    if service.fires_timers:
        firing.start()
    try:
        server.run([listener])
    finally:
        timers.stop()
        if firing.is_alive():
            firing.join(_LAST_CALLS)


def _read_to_the_end() -> None:
    while os.read(0, 4096):
        pass
