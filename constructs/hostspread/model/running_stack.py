"""A stack that Heat runs, as far as taking it over needs."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

Json = dict[str, Any]


@frozen(kw_only=True)
class RunningStack:
    name: str
    project_id: str
    region: str
    parameters: Mapping[str, str]
    """Those that are not hidden, as Heat prints them."""
    resources: Mapping[tuple[str, ...], str]
    """The id of each that is no stack or group, by its logical names. Scaling groups count from 0."""
    ports: Sequence[Json]
    floating_ips: Sequence[Json]
    rules: Sequence[Json]
    """With `ports` and `floating_ips`, as Neutron lists them."""
