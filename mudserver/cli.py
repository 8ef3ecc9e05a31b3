"""The `mudserver` command. Each subcommand imports its libraries only when it runs."""

import secrets
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter
from cyclopts.validators import Number

from mudserver.building import commands as building
from mudserver.common.command_line import NameOrFile, reported_as
from mudserver.common.errors import UserError
from mudserver.common.version import VERSION
from mudserver.net import backups
from mudserver.net.limits import Limits

SLOWEST, FASTEST = 0.001, 1_000_000

app = App(
    name="mudserver",
    help="A MUD that emits percepts. With no command, it serves.",
    version=VERSION,
)
_PORT = Parameter(validator=Number(gte=0, lte=65535))


@app.default
@app.command
def serve(
    *,
    world: NameOrFile = "paperville",
    host: str = "127.0.0.1",
    port: Annotated[int, _PORT] = 4000,
    seed: int | None = None,
    speed: float = 1,
    settings: Annotated[list[str] | None, Parameter(name="--set", negative=())] = None,
    data: Path | None = None,
    record: Path | None = None,
    web_port: Annotated[int | None, _PORT] = None,
    web_origin: Annotated[list[str] | None, Parameter(negative=())] = None,
    tls_port: Annotated[int | None, _PORT] = None,
    tls_cert: Path | None = None,
    tls_key: Path | None = None,
    limit: Annotated[Limits, Parameter(group="Limits")] = Limits(),  # noqa: B008  (frozen)
) -> None:
    """Serve a world over telnet until Ctrl-C.

    Parameters
    ----------
    world
        A built-in world, a world file, or your own game as module:name.
    host
        The address to listen on; 0.0.0.0 lets other machines in.
    port
        The telnet port; 0 picks a free one and logs it.
    seed
        Decides all chance in the world. By default it is drawn at random, and logged.
    speed
        Game seconds for each real second.
    settings
        Override a setting of the world, as KEY=VALUE. May be repeated.
    data
        The folder that keeps registered characters. Without it, everyone is a guest.
    record
        Write a percept log of each visit into this folder.
    web_port
        Serve the browser client on this port: over HTTPS, given a certificate.
    web_origin
        Where a reverse proxy serves that page, such as https://mud.example. May be repeated.
    tls_port
        Serve telnet over TLS on this port.
    tls_cert
        A PEM certificate chain.
    tls_key
        Its private key, if that is in a file of its own.
    """
    import asyncio

    from mudserver.catalog import load_world
    from mudserver.net import server

    if not SLOWEST <= speed <= FASTEST:
        raise UserError(f"--speed must be from {SLOWEST} to {FASTEST}")
    loaded = load_world(world, settings or ())
    game = loaded.new_game(secrets.randbelow(1_000_000) if seed is None else seed)
    ports = server.Ports(host, port, web_port, tls_port, tls_cert, tls_key, tuple(web_origin or ()))
    server.configure_logging()
    asyncio.run(server.serve(game, ports, speed=speed, limits=limit, data=data, record=record))


app.command(backups.backup)
app.command(backups.restore)
app.command(building.check)
app.command(building.map_, name="map")
app.command(building.generate)


def main() -> None:
    with reported_as("mudserver"):
        app()
