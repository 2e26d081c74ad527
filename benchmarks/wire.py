"""A keep-alive HTTP client that does next to nothing, since it shares its cores with what it measures."""

import asyncio
from urllib.parse import urlsplit

import orjson


class Wire:
    def __init__(self, url: str, token: str) -> None:
        self._address = urlsplit(url)
        self._headers = f"Host: {self._address.netloc}\r\nAuthorization: Bearer {token}\r\n"
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, method: str, path: str, body: object = None, headers: str = "") -> tuple[int, bytes]:
        self._streams = self._streams or await asyncio.open_connection(self._address.hostname, self._address.port)
        reader, writer = self._streams
        data = b"" if body is None else orjson.dumps(body)
        headers += f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n" if data else ""
        writer.write(f"{method} {path} HTTP/1.1\r\n{self._headers}{headers}\r\n".encode() + data)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        length = int(head.partition(b"content-length:")[2].partition(b"\r\n")[0] or 0)
        return int(head[9:12]), await reader.readexactly(length)

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None
