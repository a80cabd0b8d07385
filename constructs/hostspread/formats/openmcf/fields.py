"""What specs are made of: protobuf JSON's scalars, blocks, and fields that take a value or a reference."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, get_args, get_origin

from attrs import field, frozen

from hostspread.files import Check, Node, between, camel_case, strict_converter, structure
from hostspread.findings import Finding
from hostspread.formats.records import LocatedRecord, Record

Text = Annotated[str, Check(bool, "text that is not empty")]
Int32 = Annotated[int, between(-(2**31), 2**31 - 1)]
Size = Annotated[int, between(0, 2**31 - 1)]
Positive = Annotated[int, between(1, 2**31 - 1)]
Tags = Annotated[tuple[str, ...], Check(lambda tags: len(set(tags)) == len(tags), "tags that all differ")]


@frozen
class Numbered:
    """Marks a `Literal` as a protobuf enum, whose names may also be written as their numbers, from 1."""


@frozen
class Default:
    """What a field refers to, unless its `valueFrom` says otherwise."""

    kind: str
    output: str


class Link(LocatedRecord):
    """A field that holds either a `value`, or the name of the manifest that the value comes from."""

    default: Default
    value: str | None = None
    name: str = ""
    kind: str = ""
    env: str = ""
    path: str = ""
    warnings: tuple[Finding, ...] = ()


# The fields that take a value or a reference, by what they refer to unless told otherwise.
FloatingAddress = Annotated[Link, Default("OpenStackFloatingIp", "address")]
ImageId = Annotated[Link, Default("OpenStackImage", "image_id")]
InstanceId = Annotated[Link, Default("OpenStackInstance", "instance_id")]
KeypairName = Annotated[Link, Default("OpenStackKeypair", "name")]
ListenerId = Annotated[Link, Default("OpenStackLoadBalancerListener", "listener_id")]
LoadBalancerId = Annotated[Link, Default("OpenStackLoadBalancer", "loadbalancer_id")]
NetworkId = Annotated[Link, Default("OpenStackNetwork", "network_id")]
PoolId = Annotated[Link, Default("OpenStackLoadBalancerPool", "pool_id")]
PortId = Annotated[Link, Default("OpenStackNetworkPort", "port_id")]
ProjectId = Annotated[Link, Default("OpenStackProject", "project_id")]
RouterId = Annotated[Link, Default("OpenStackRouter", "router_id")]
SecurityGroupId = Annotated[Link, Default("OpenStackSecurityGroup", "security_group_id")]
SecurityGroupName = Annotated[Link, Default("OpenStackSecurityGroup", "name")]
ServerGroupId = Annotated[Link, Default("OpenStackServerGroup", "server_group_id")]
SubnetId = Annotated[Link, Default("OpenStackSubnet", "subnet_id")]
VolumeId = Annotated[Link, Default("OpenStackVolume", "volume_id")]
ZoneId = Annotated[Link, Default("OpenStackDnsZone", "zone_id")]


class Block(LocatedRecord):
    """A message of upstream's schema. Its fields are the provider's arguments, but for those in `RENAMED`."""

    RENAMED: ClassVar[Mapping[str, str | None]] = {}
    """The provider's name for a field; none where the field is not an argument."""
    ZERO_IS_UNSET: ClassVar[tuple[str, ...]] = ()
    """Numbers and flags that protobuf cannot tell from absent when they are 0 or false."""

    def findings(self) -> Iterator[Finding]:
        """What breaks a rule between fields, or is likely to go wrong at apply."""
        return iter(())

    def at(self, name: str) -> Node:
        return self.origin.get(name) or self.origin.at(camel_case(name))

    def refusal(self, name: str, summary: str, fix: str) -> Finding:
        return self.at(name).finding("error", summary, fix, rule="bad-value")

    def warning(self, name: str, summary: str, fix: str, *, rule: str = "will-fail") -> Finding:
        return self.at(name).finding("warning", summary, fix, rule=rule)

    def one_of(self, *names: str, required: bool = True) -> Iterator[Finding]:
        given = [name for name in names if getattr(self, name)]
        if len(given) > 1:
            yield self.refusal(given[1], f"{_listed(given, 'and')} exclude each other", "keep one of them")
        elif required and not given:
            summary = f"{_listed(names, 'or')} is missing"
            yield self.origin.finding("error", summary, "add one of them", rule="missing-key")

    def needs(self, name: str, other: str) -> Iterator[Finding]:
        if _is_set(getattr(self, name)) and not _is_set(getattr(self, other)):
            summary = f"{camel_case(name)} needs {camel_case(other)}"
            yield self.refusal(name, summary, f"add {camel_case(other)}, or remove {camel_case(name)}")

    def parts(self) -> "Iterator[Block | Link]":
        """This block, and every block and link within it."""
        yield self
        for value in vars(self).values():
            for part in value if isinstance(value, tuple) else (value,):
                if isinstance(part, Block):
                    yield from part.parts()
                elif isinstance(part, Link):
                    yield part

    def arguments(self, resolve: Callable[[Link], str], *, without: Iterable[str] = ()) -> dict[str, Any]:
        """The provider's arguments, but for those that are not set."""

        def plain(value: object) -> object:
            if isinstance(value, tuple):
                return [plain(item) for item in value]
            if isinstance(value, Block):
                return value.arguments(resolve)
            return resolve(value) if isinstance(value, Link) else value

        arguments = {}
        for name, value in vars(self).items():
            argument = self.RENAMED.get(name, name)
            is_set = bool(value) if name in self.ZERO_IS_UNSET else _is_set(value)
            if is_set and argument and argument not in ("origin", *without):
                arguments[argument] = plain(value)
        return arguments


class Spec(Block):
    """The `spec` of one kind of manifest."""

    TYPE: ClassVar[str]
    """The Terraform type, without `openstack_`."""
    NAMED: ClassVar[bool] = True
    """Whether `metadata.name` is the resource's name in the cloud."""
    OUTPUTS: ClassVar[str]
    """Its `status.outputs` besides `region`, as `output=attribute` where the provider has another name."""

    region: str = ""

    @classmethod
    def outputs(cls) -> dict[str, str]:
        """The attribute behind each output."""
        words = (word.partition("=") for word in [*cls.OUTPUTS.split(), "region"])
        return {output: attribute or output for output, _, attribute in words}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


def _is_set(value: object) -> bool:
    return value not in (None, "", (), {})


def _listed(names: Iterable[str], word: str) -> str:
    return f" {word} ".join(map(camel_case, names))


class _ValueFrom(LocatedRecord):
    name: Text
    kind: str = ""
    env: str = ""
    field_path: str = ""
    short_path: str = field(default="", metadata={"key": "field"})


class _ValueOrReference(Record):
    value: Text | None = None
    value_from: _ValueFrom | None = None


def _link(node: Node, kind: Any) -> Link:
    default: Default = get_args(kind)[1]

    def lenient(at: Node, summary: str, fix: str) -> tuple[Finding]:
        summary += ", as in upstream's catalogue; upstream's own loader refuses that"
        return (at.finding("warning", summary, fix, rule="catalogue-spelling"),)

    if node.spelling and node.value is not None:
        warnings = lenient(node, "bare text is read as a value", "write {value: ...}")
        return Link(origin=node, default=default, value=node.spelling, warnings=warnings)
    given = _ValueOrReference() if node.spelling == "" else structure(node, _ValueOrReference, CONVERTER)
    if bool(given.value) == bool(given.value_from):
        fix = "write {value: ...} or {valueFrom: {name: ...}}"
        raise node.error("this takes exactly one of value and valueFrom", fix)
    if not (source := given.value_from):
        return Link(origin=node, default=default, value=given.value)
    short = source.origin.get("field")
    if short and source.field_path:
        raise short.error("'field' repeats 'fieldPath'", "keep fieldPath", rule="duplicate-key")
    return Link(
        origin=node,
        default=default,
        name=source.name,
        kind=source.kind or default.kind,
        env=source.env,
        path=source.field_path or source.short_path,
        warnings=lenient(short, "'field' is read as 'fieldPath'", "write fieldPath") if short else (),
    )


def _enum(node: Node, kind: Any) -> Any:
    choices = get_args(kind)[0]
    if type(node.value) is int and 1 <= node.value <= len(get_args(choices)):
        return get_args(choices)[node.value - 1]
    return structure(node, choices, CONVERTER)


def _marked(marker: type) -> Callable[[Any], bool]:
    return lambda kind: get_origin(kind) is Annotated and isinstance(get_args(kind)[1], marker)


CONVERTER = strict_converter(lambda name: [camel_case(name), name])
CONVERTER.register_structure_hook_func(_marked(Default), _link)
CONVERTER.register_structure_hook_func(_marked(Numbered), _enum)
