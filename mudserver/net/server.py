"""Starting and stopping: the ports, the store and the operational log."""

import asyncio
import errno
import logging
import os
import ssl
import sys
from collections.abc import Awaitable, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from socket import socket
from typing import Protocol

import structlog
from structlog.typing import EventDict

from mudserver.common.errors import UserError
from mudserver.game.base import Game
from mudserver.net import commands, login
from mudserver.net.characters import Characters
from mudserver.net.collector import short_pauses
from mudserver.net.hub import Hub
from mudserver.net.limits import Limits
from mudserver.net.link import Link
from mudserver.net.session import Session
from mudserver.net.stopping import stop_requests
from mudserver.net.telnet import TelnetProtocol
from mudserver.net.web import origin_of, serve_web

BACKLOG = 1024
HANDSHAKE_SECONDS = 10
FAREWELL_SECONDS = 0.1

log = structlog.get_logger()


@dataclass(frozen=True)
class Ports:
    host: str
    telnet: int
    web: int | None = None
    tls: int | None = None
    certificate: Path | None = None
    key: Path | None = None
    origins: tuple[str, ...] = ()  # where proxies serve the page


class Listener(Protocol):
    @property
    def sockets(self) -> Iterable[socket]: ...

    def close(self) -> None: ...


async def serve(
    game: Game,
    ports: Ports,
    *,
    speed: float,
    limits: Limits,
    data: Path | None,
    record: Path | None,
) -> None:
    """Serve a game until Ctrl-C or SIGTERM."""
    tls, proxies = _tls_context(ports), [origin_of(url) for url in ports.origins]
    if proxies and ports.web is None:
        raise UserError("--web-origin needs --web-port")
    allow_open_files(2 * limits.connections + BACKLOG)
    if record:
        record.mkdir(parents=True, exist_ok=True)
        if not os.access(record, os.W_OK):
            raise UserError(f"cannot write in {record}")
    header = game.header("")
    world = str(header.world)
    with ExitStack() as running:
        stop = running.enter_context(stop_requests())
        characters = running.enter_context(closing(Characters(data, world))) if data else None
        hub = Hub(game, speed=speed, limits=limits, characters=characters, record=record)
        running.callback(hub.stop)
        welcome = partial(open_session, hub)
        telnet = partial(
            asyncio.get_running_loop().create_server,
            lambda: TelnetProtocol(welcome),
            ports.host,
            backlog=BACKLOG,
        )

        async def listen(scheme: str, port: int, starting: Awaitable[Listener]) -> None:
            listener = running.enter_context(closing(await _bound(starting, ports.host, port)))
            for each in listener.sockets:
                host, port = each.getsockname()[:2]
                url = f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"
                log.info("listening", url=url, port=port)

        await listen("telnet", ports.telnet, telnet(ports.telnet))
        if ports.tls is not None:
            secure = telnet(ports.tls, ssl=tls, ssl_handshake_timeout=HANDSHAKE_SECONDS)
            await listen("telnets", ports.tls, secure)
        if ports.web is not None:
            web = serve_web(welcome, ports.host, ports.web, tls, title=game.title, proxies=proxies)
            await listen("https" if tls else "http", ports.web, web)
        running.enter_context(short_pauses())
        log.info("serving", world=world, seed=header.seed, speed=speed)
        hub.clock.arm()
        await stop.wait()
    await asyncio.sleep(FAREWELL_SECONDS)
    log.info("stopped")


def open_session(hub: Hub, link: Link) -> Session:
    return Session(hub, link, login.log_in, commands.run)


def configure_logging() -> None:
    """Log to standard error. Tracebacks show no variables, since one could be a password."""
    structlog.configure(
        processors=[
            _name_mistakes,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%Y-%m-%d %H:%M:%S", utc=False),
            structlog.dev.ConsoleRenderer(
                colors=sys.stderr.isatty() and sys.platform != "win32",
                exception_formatter=structlog.dev.plain_traceback,
                sort_keys=False,
                pad_event_to=10,
            ),
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    # Unlike a bare write, its handler lets play go on when the log's disk is full.
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    # These would report each client's every mistake.
    for library in "telnetlib3", "websockets":
        logging.getLogger(library).setLevel(logging.CRITICAL)


def _name_mistakes(logger: object, level: str, event: EventDict) -> EventDict:
    """A mistake in a world is its builder's, who needs its message and no traceback."""
    if event.get("exc_info") and isinstance(error := sys.exception(), UserError):
        event.update(exc_info=False, mistake=str(error))
    return event


async def _bound(starting: Awaitable[Listener], host: str, port: int) -> Listener:
    try:
        return await starting
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise UserError(f"port {port} is already in use: choose another") from None
        raise UserError(f"cannot listen on {host}, port {port}: {error}") from None


def _tls_context(ports: Ports) -> ssl.SSLContext | None:
    if ports.certificate is None:
        if ports.tls is not None or ports.key:
            raise UserError("TLS needs --tls-cert")
        return None
    if ports.tls is None and ports.web is None:
        raise UserError("--tls-cert needs --tls-port or --web-port")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(ports.certificate, ports.key)
    except OSError as error:
        cause = "not a PEM certificate and its key" if isinstance(error, ssl.SSLError) else error
        named = " and ".join(str(path) for path in (ports.certificate, ports.key) if path)
        raise UserError(f"cannot use {named}: {cause}") from None
    return context


def allow_open_files(wanted: int) -> None:
    """A process starts with as few as 256, but may ask for more."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if 0 <= soft < allowed:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
