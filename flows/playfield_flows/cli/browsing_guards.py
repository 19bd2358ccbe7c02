"""What stands between the network and Datasette, as ASGI middleware."""

import csv
import io
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from datasette import Request, Response
from datasette.app import Datasette
from itsdangerous import BadSignature

from playfield.inputs.formulas import guarded

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Any, Send], Awaitable[None]]

SIGN_IN_PATH = "/-/auth-token"
OWNER = {"id": "root"}
"""Whom Datasette's one-time link signs in."""

# Any port will do, since a tunnel may change it. Another name means that a web page has pointed its own here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


@dataclass(frozen=True)
class OwnerOnly:
    """Refuses every request but the owner's. Datasette's own permissions would leave static files open."""

    application: Application
    site: Datasette

    async def __call__(self, scope: Message, receive: Any, send: Send) -> None:
        request = Request(scope, receive)
        if not _OWN_HOST.fullmatch(request.headers.get("host", "")):
            await _refuse(send, "Use the address that `playfield browse` printed.", HTTPStatus.BAD_REQUEST)
        elif scope["path"] == SIGN_IN_PATH or self._is_owner(request):
            await self.application(scope, receive, send)
        else:
            await _refuse(send, "Open the link that `playfield browse` printed. It works once.", HTTPStatus.FORBIDDEN)

    def _is_owner(self, request: Request) -> bool:
        try:
            signed = self.site.unsign(request.cookies.get("ds_actor", ""), "actor")
        except BadSignature:
            return False
        return bool(signed["a"] == OWNER)


@dataclass(frozen=True)
class WithoutFormulas:
    """Guards the cells and headings of Datasette's CSV downloads, as in every CSV that Playfield writes."""

    application: Application

    async def __call__(self, scope: Message, receive: Any, send: Send) -> None:
        if not scope["path"].endswith(".csv"):
            await self.application(scope, receive, send)
            return
        messages: list[Message] = []

        async def hold_back(message: Message) -> None:
            messages.append(message)

        await self.application(scope, receive, hold_back)
        start, *pieces = messages
        body = b"".join(piece.get("body", b"") for piece in pieces)
        if start["status"] == HTTPStatus.OK:
            body = _guarded_csv(body)
        await send(start)
        await send({"type": "http.response.body", "body": body})


async def _refuse(send: Send, advice: str, status: HTTPStatus) -> None:
    await Response.text(advice, status=status.value).asgi_send(send)


def _guarded_csv(body: bytes) -> bytes:
    """Negative numbers stay numbers."""
    csv.field_size_limit(max(csv.field_size_limit(), len(body)))
    result = io.StringIO()
    writer = csv.writer(result)
    for row in csv.reader(io.StringIO(body.decode(), newline="")):
        writer.writerow(cell if _NUMBER.fullmatch(cell) else guarded(cell) for cell in row)
    return result.getvalue().encode()
