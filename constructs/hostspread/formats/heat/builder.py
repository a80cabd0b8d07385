"""Makes the constructs of a plan, through the shim and the ordering that every format shares."""

import re
from functools import cache, cached_property, partial
from typing import Any

from constructs import Construct

from hostspread import provider
from hostspread.compute.ordering import CreationOrder
from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import RULE, SERVER, Entry, Lookup, Need, Plan, Planned, Variable
from hostspread.formats.inputs import Inputs
from hostspread.formats.servers import cloud_config_faults, with_pool
from hostspread.model.security_rule import Rule
from hostspread.network import wiring
from hostspread.network.rules import RuleSet
from hostspread.provider import Raw, Resource, UntypedResource
from hostspread.provider.cdk import TerraformStack, TerraformVariable

_ATTRIBUTE = re.compile(rf"{computed.SYMBOL.pattern}(?:\.(\w+))?")
_UNTYPED = ("terraform_data", "random_", "openstack_")


class Builder:
    """Builds the whole plan as it is made, and then gives the values that read it."""

    def __init__(self, scope: Construct, plan: Plan, inputs: Inputs) -> None:
        self._scope, self._plan, self._problems = scope, plan, inputs.problems
        self.built: dict[int, Resource | str | None] = {}
        """By symbol: a resource, the answer of a look-up, or a variable's token."""
        self._rules: dict[str, RuleSet] = {}
        self._orders: dict[str, CreationOrder] = {}
        self._ancestors = cache(self._find_ancestors)
        self._providers: dict[Need, list[Planned]] = {}
        for entry in plan.entries:
            if isinstance(entry, Planned) and entry.provides:
                for key in {entry.provides, (entry.provides[0], None)}:
                    self._providers.setdefault(key, []).append(entry)
        for entry in plan.in_order:
            self.built[entry.number] = self._build(entry)
        for entry in plan.in_order:
            if isinstance(entry, Planned) and isinstance(resource := self.built[entry.number], Resource):
                self._wire(entry, resource)

    def argument(self, value: Value) -> Any:
        """A value for this stack. Spelling expressions out saves a round trip to Node for each."""
        return self._converted(value, tokens=False)

    def tokens(self, value: Value) -> Any:
        """A value that any construct, in any stack, can take."""
        return self._converted(value, tokens=True)

    def _converted(self, value: Value, *, tokens: bool) -> Any:
        if isinstance(value, dict):
            convert = partial(self._converted, tokens=tokens)
            return {convert(key): convert(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._converted(item, tokens=tokens) for item in value]
        if not computed.is_computed(value):
            return value
        pieces = computed.pieces(value) if isinstance(value, str) else [value]
        parts = [
            self._computed(computed.hcl(piece), tokens=tokens) if computed.is_computed(piece) else piece
            for piece in pieces
        ]
        if len(parts) == 1:
            return parts[0]
        return "".join(map(str, parts)) if tokens else Raw("".join(map(provider.escape, parts)))

    def _computed(self, code: str, *, tokens: bool) -> str | None:
        def spelled(found: re.Match[str]) -> str:
            built = self.built[int(found[1])]
            if not isinstance(built, Resource):
                return provider.quote(built)
            return built.ref(found[3]) if tokens else f"{built.address}.{found[3]}"

        if whole := _ATTRIBUTE.fullmatch(code):
            built = self.built[int(whole[1])]
            if not isinstance(built, Resource):
                return built
            return built.ref(whole[3]) if tokens else built.raw(whole[3])
        code = _ATTRIBUTE.sub(spelled, code)
        if provider.is_token(code) and not provider.literal_part(code):
            return code
        return provider.expression(code) if tokens or provider.is_token(code) else Raw(f"${{{code}}}")

    def _build(self, entry: Entry) -> Resource | str | None:
        if isinstance(entry, Planned):
            return self._resource(entry)
        return self._lookup(entry) if isinstance(entry, Lookup) else self._variable(entry)

    def _lookup(self, lookup: Lookup) -> Resource | str | None:
        given = self.tokens(lookup.given)
        if lookup.ask in ("if a name", "if an id"):
            name, id = provider.name_or_id(self._scope, given)
            return name if lookup.ask == "if a name" else id
        if lookup.ask == "source":
            return provider.find(self._scope, lookup.kind, given)
        find = provider.find_id if lookup.ask == "id" else provider.find_name
        return find(self._scope, lookup.kind, given)

    def _variable(self, variable: Variable) -> str:
        description = variable.origin.text_at("description")
        token = provider.variable(self._scope, variable.name, description=description, sensitive=True)
        self.built[variable.number] = token
        address = provider.resolved(self._scope, token).strip("${}")
        element = self._scope.node.find_child(address)
        assert isinstance(element, TerraformVariable)
        for condition, message in variable.checks:
            holds = self.tokens(computed.text(condition))
            element.add_validation(condition=holds, error_message=provider.escape(message))
        summary = f"the parameter {variable.origin.path[-1]!r} is hidden, so no value for it is written"
        fix = f"set TF_VAR_{address.removeprefix('var.')} for each plan and apply"
        self._problems.warn(variable.origin, summary, fix, rule="hidden-parameter")
        return token

    def _resource(self, planned: Planned) -> Resource | None:
        arguments = self.argument(planned.arguments)
        waits = self._resources(planned.depends_on)
        if planned.kind == RULE:
            rule = self._rule(planned, arguments)
            if rule and rule.label.endswith(planned.label):  # not an equal rule from elsewhere
                rule.depend_on(*waits)
            return rule
        if planned.data:
            arguments = {key: self._through_local(planned, key, value) for key, value in arguments.items()}
        elif data := planned.arguments.get("user_data"):
            self._check_user_data(data, planned.origin.at("properties", "user_data").place)
            if not computed.is_computed(data):
                arguments["user_data"] = provider.verbatim_user_data(data)
        group = planned.arguments.get("scheduler_hints", {}).get("group") if planned.kind == SERVER else None
        if planned.pool:
            (name, quorum), own = planned.pool, arguments.get("metadata", {})
            arguments["metadata"] = with_pool(
                self._scope, own, name, quorum=quorum, grouped=bool(group), policy=planned.update_policy
            )
        if planned.kind == "random_password":
            requirement = {"source": "hashicorp/random", "version": "~> 3.6"}
            TerraformStack.of(self._scope).add_override("terraform.required_providers.random", requirement)
        kind = UntypedResource if planned.kind.startswith(_UNTYPED) else Resource
        resource = kind(
            self._scope, planned.kind, arguments, part=planned.label, data=planned.data, depends_on=waits
        )
        resource.site.ledger.is_retained[resource.address] = "prevent_destroy" in planned.lifecycle
        if planned.lifecycle:
            resource.set("lifecycle", planned.lifecycle)
        if planned.check:
            condition, message = planned.check
            check = {"condition": self.argument(computed.text(condition)), "error_message": message}
            resource.set("lifecycle", {"postcondition": [check]})
        if group:
            zone = planned.arguments.get("availability_zone", "")
            self._order(group).join(resource, None if computed.is_computed(zone) else zone.partition(":")[0])
        return resource

    def _check_user_data(self, data: str, place: str) -> None:
        pieces = (self._any_token if computed.is_computed(one) else one for one in computed.pieces(data))
        self._problems.add(*cloud_config_faults("".join(pieces), place))

    @cached_property
    def _any_token(self) -> str:
        """Stands for each computed part in a check, as its own token would cost a round trip to Node."""
        return provider.expression("null")

    def _through_local(self, source: Planned, key: str, value: Any) -> Any:
        """Through a local, a data source is not put off each time the resource that it reads changes."""
        if not computed.is_computed(source.arguments[key]):
            return value
        label = provider.site_of(self._scope).labels(f"{source.label}_{source.kind}_{key}")[-1]
        return Raw(f"${{{provider.local(self._scope, label, value)}}}")

    def _rule(self, planned: Planned, arguments: dict[str, Any]) -> Resource | None:
        group_id = planned.arguments["security_group_id"]
        if group_id not in self._rules:
            own = self._plan.made("networking_secgroup_v2", group_id)
            keeps_egress = own is not None and not own.arguments.get("delete_default_rules")
            self._rules[group_id] = RuleSet(arguments["security_group_id"], default_egress=keeps_egress)
        fields = {key: value for key, value in arguments.items() if key != "security_group_id"}
        return self._rules[group_id].add(self._scope, Rule(**fields), part=planned.label)

    def _order(self, group_id: str) -> CreationOrder:
        """Entries come after all that they refer to, so the chains agree with the references."""
        if group_id not in self._orders:
            own = self._plan.made("compute_servergroup_v2", group_id)
            # A group from elsewhere may be for affinity, whose members must all be in one chain.
            self._orders[group_id] = CreationOrder(own.arguments["policies"][0] if own else "affinity")
        return self._orders[group_id]

    def _wire(self, planned: Planned, resource: Resource) -> None:
        if planned.provides and planned.provides[0] == "subnets":
            wiring.subnet_added(resource, network_id=self.tokens(planned.provides[1]))
        elif planned.provides:
            wiring.interface_added(resource, subnet_id=self.tokens(planned.provides[1]))
        for need in planned.needs:
            providers = self._providers.get(need, [])
            earlier = [one for one in providers if planned not in self._ancestors(one)]
            if len(earlier) < len(providers):
                # Such as a subnet that routes through a port of its own network: the port cannot wait for it.
                resource.depend_on(*self._resources(earlier))
            elif need[0] == "subnets":
                wiring.needs_subnets(resource, network_id=self.tokens(need[1]))
            else:
                wiring.needs_route(resource, subnet_id=self.tokens(need[1]))

    def _find_ancestors(self, planned: Planned) -> set[Entry]:
        found: set[Entry] = set()
        waiting = self._plan.prerequisites(planned)
        while waiting:
            if (entry := waiting.pop()) not in found:
                found.add(entry)
                waiting += self._plan.prerequisites(entry)
        return found

    def _resources(self, entries: list[Planned]) -> list[Resource]:
        return [built for entry in entries if isinstance(built := self.built[entry.number], Resource)]
