"""Serves one page, and the calls that it makes. Only that page can read or command anything."""

import asyncio
import logging
import secrets
import threading
from collections.abc import Callable, Iterable
from importlib import resources
from pathlib import PurePath
from typing import Any, get_type_hints

import msgspec
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from rig.console.address import Door
from rig.errors import MISTAKES

TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode  # NaN becomes null


def serve(door: Door, page: str, calls: Iterable[Callable[..., Any]]) -> asyncio.AbstractEventLoop:
    """Serve from a thread of its own until Python exits. Returns that thread's loop.

    The page posts to a call by its name. A call takes nothing, or one argument, checked against its type.
    """
    app = web.Application(middlewares=[_guard(door.secret)])
    for file in resources.files("rig.console").joinpath("static").iterdir():
        if kind := TYPES.get(PurePath(file.name).suffix):
            name = "" if file.name == f"{page}.html" else file.name
            app.router.add_get(f"/{{secret}}/{name}", _file(file.read_bytes(), kind))
    for call in calls:
        app.router.add_post(f"/{{secret}}/{call.__name__}", _call(call))
    logging.getLogger("aiohttp.server").addFilter(_our_fault)
    loop = asyncio.new_event_loop()
    options = {
        "sock": door.listener,
        "loop": loop,
        "print": None,
        "access_log": None,
        "handle_signals": False,
    }
    threading.Thread(target=web.run_app, args=(app,), kwargs=options, daemon=True).start()
    return loop


def _our_fault(record: logging.LogRecord) -> bool:
    """A stray client's noise is no news for the operator's terminal."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def _guard(secret: str) -> Any:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another site can reach this port too, by its number or through a name that it points at loopback.
        ours = (
            request.host.partition(":")[0] in ("127.0.0.1", "localhost")
            and request.headers.get("Origin") in (None, f"http://{request.host}")
            and secrets.compare_digest(ascii(request.match_info.get("secret")), ascii(secret))
        )
        if not ours:
            raise web.HTTPForbidden(text="Use the whole address that shoalrig printed.", headers=HEADERS)
        response = await handler(request)
        response.headers.update(HEADERS)
        return response

    return guard


def _file(content: bytes, kind: str) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(body=content, content_type=kind, charset="utf-8")

    return handle


def _call(call: Callable[..., Any]) -> Handler:
    decoders = [msgspec.json.Decoder(hint) for name, hint in get_type_hints(call).items() if name != "return"]

    async def handle(request: web.Request) -> web.Response:
        body = await request.read()
        try:
            answer = await asyncio.to_thread(call, *(decoder.decode(body) for decoder in decoders))
        except (*MISTAKES, msgspec.DecodeError) as error:
            return web.Response(status=400, text=str(error))
        return web.Response(body=_encode(answer), content_type="application/json")

    return handle
