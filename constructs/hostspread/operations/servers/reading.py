"""Reads the project whose servers are listed."""

from hostspread.cloud.connection import Place, connect, place_of
from hostspread.cloud.nova import Nova
from hostspread.model.project import Project


def read_project(cloud: str | None) -> tuple[Project, Place]:
    with connect(cloud) as connection:
        return Nova(connection).project(), place_of(connection)
