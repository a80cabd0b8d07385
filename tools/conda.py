"""Install packages from conda-forge with no conda: `python -m tools.conda PREFIX PACKAGE…`."""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, packages: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    os._exit(0)  # rattler's threads sometimes crash the interpreter as it exits
