"""The browser client: one page, and a WebSocket into the same sessions as telnet."""

import html
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from ssl import SSLContext
from urllib.parse import urlsplit

from websockets import ConnectionClosed, Request, Response
from websockets.asyncio.server import Server, ServerConnection, serve

from mudserver.common.errors import UserError
from mudserver.net.browser import ENDED, WebLink
from mudserver.net.link import Link, is_loopback
from mudserver.net.session import Session

MAX_MESSAGE_BYTES = 64 * 1024

_FILES = {
    "/": ("index.html", "text/html"),
    "/client.css": ("client.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("client", "panes", "visit")},
}
_POLICY = "default-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'"
_FORBIDDEN = "Only this server's page may connect. Behind a proxy, give mudserver --web-origin.\n"
_ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:.]+\])(:\d+)?(/.*)?")
_USUAL_PORTS = {("http", ":80"), ("https", ":443")}
# A page that comes back names this subprotocol, since a proxy would log a token in the URL.
_RESUMPTION = re.compile(r"resume\.(\w+)\.([0-9]{1,15})")  # its token, and the frames seen


def origin_of(url: str) -> str:
    """Return what a browser sends as the origin of a page at this address.

    >>> origin_of("https://MUD.example:443/play/")
    'https://mud.example'
    """
    if not (found := _ORIGIN.fullmatch(url.lower())):
        raise UserError(f"--web-origin is an address such as https://mud.example, not {url!r}")
    scheme, host, port, _ = found.groups("")
    return f"{scheme}://{host}{'' if (scheme, port) in _USUAL_PORTS else port}"


def is_own_page(request: Request, *, local: bool, proxies: Collection[str] = ()) -> bool:
    """Say whether a request comes from our page, or from a program that is no browser.

    Another site could point its own name at 127.0.0.1, so a local server checks that name too.
    A proxy may pass on its own name or ours.
    """
    try:
        (host,) = request.headers.get_all("Host")
        name = urlsplit(f"//{host}").hostname or ""
        direct = not local or is_loopback(name)
        return (direct or any(name == urlsplit(each).hostname for each in proxies)) and all(
            origin in proxies or (direct and urlsplit(origin).netloc.lower() == host.lower())
            for origin in request.headers.get_all("Origin")
        )
    except ValueError:
        return False


async def serve_web(
    open_session: Callable[[Link], Session],
    host: str,
    port: int,
    tls: SSLContext | None,
    *,
    title: str,
    proxies: Collection[str] = (),
) -> Server:
    visits: dict[str, WebLink] = {}

    def answer(socket: ServerConnection, request: Request) -> Response | None:
        if not is_own_page(request, local=is_loopback(host), proxies=proxies):
            return socket.respond(HTTPStatus.FORBIDDEN, _FORBIDDEN)
        if "Upgrade" in request.headers:
            return None
        if (path := request.path.partition("?")[0]) not in _FILES:
            return socket.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        name, content_type = _FILES[path]
        text = (files("mudserver.net") / "page" / name).read_text("utf-8")
        response = socket.respond(HTTPStatus.OK, text.replace("{{title}}", html.escape(title)))
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = f"{content_type}; charset=utf-8"
        response.headers["Content-Security-Policy"] = _POLICY
        return response

    async def play(socket: ServerConnection) -> None:
        if not (resumed := _RESUMPTION.fullmatch(socket.subprotocol or "")):
            await WebLink(socket, open_session, visits).listen(socket)
        elif link := visits.get(resumed[1]):
            link.resume(socket, int(resumed[2]))
            await link.listen(socket)
        else:
            with suppress(ConnectionClosed):
                await socket.send(ENDED, text=True)

    return await serve(
        play,
        host,
        port,
        ssl=tls,
        process_request=answer,
        select_subprotocol=lambda _, offered: next(filter(_RESUMPTION.fullmatch, offered), None),
        compression=None,
        max_size=MAX_MESSAGE_BYTES,
        close_timeout=1,
        server_header=None,
    )
