"""Talks to one etcd member on loopback.

As a program, `etcd_client.py NAME=PORT…` succeeds if the member called `$HOSTSPREAD_NAME` can read through
its cluster. It uses the standard library alone, so that it starts quickly.
"""

import json
import os
import sys
from base64 import b64decode, b64encode
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any


class NoAnswer(Exception):
    """The member is down, or has no quorum."""


def put(port: int, key: str) -> None:
    _call(port, "put", seconds=3, key=key, value="written")


def keys(port: int, prefix: str) -> set[str]:
    """The read is linearizable: the member answers only when a quorum confirms that it is up to date."""
    found = _call(port, "range", seconds=10, key=prefix, range_end=prefix + "\x7f")
    return {b64decode(pair["key"]).decode() for pair in found.get("kvs", [])}


def serves(port: int) -> bool:
    for _ in range(2):  # a change of leader fails the reads that are under way
        try:
            keys(port, "none/")
        except NoAnswer:
            continue
        return True
    return False


def _call(port: int, method: str, *, seconds: float, **fields: str) -> Any:
    body = json.dumps({name: b64encode(value.encode()).decode() for name, value in fields.items()})
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=seconds)) as connection:
            connection.request("POST", f"/v3/kv/{method}", body)
            reply = connection.getresponse()
            content = reply.read()
    except (OSError, HTTPException) as error:
        raise NoAnswer(error) from error
    if reply.status != 200:
        raise NoAnswer(content)
    return json.loads(content)


if __name__ == "__main__":
    name, ports = os.environ["HOSTSPREAD_NAME"], dict(pair.split("=") for pair in sys.argv[1:])
    sys.exit(0 if serves(int(ports[name])) else f"etcd on {name} does not serve")
