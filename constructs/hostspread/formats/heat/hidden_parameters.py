"""Hidden parameters, which become sensitive variables. Their values are only checked, never written."""

from hostspread.files import Node
from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.parameters import checks_at_apply, type_of, typed
from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import Path, Plan, Variable, label_of

_RESERVED = (
    "source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals", "provider",
)  # fmt: skip


class HiddenParameters:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._first: dict[str, tuple[Variable, Path]] = {}
        self._stand_ins: dict[tuple[str, str], Value] = {}
        self._values: dict[str, Value] = {}

    def hide(self, name: str, declared: Node, value: Value, path: Path) -> Value:
        """What stands for a hidden value, which is None if it is left for the apply to give.

        Parameters of one name share a variable, as long as they share its value.
        """
        if (key := (name, repr(value))) not in self._stand_ins:
            variable = Variable(name=_variable_name(name), origin=declared)
            self._plan.add(variable)
            first, first_path = self._first.setdefault(name, (variable, path))
            if first is not variable:
                # Both take their paths: left to the first, the bare name could pass to another in an edit.
                first.name, variable.name = _variable_name(*first_path, name), _variable_name(*path, name)
            stand_in = typed(type_of(declared), computed.text(computed.symbol(variable.number, secret=True)))
            variable.checks = checks_at_apply(declared, stand_in)
            self._stand_ins[key] = stand_in
            if value is not None:
                self._values[computed.hcl(stand_in)] = value
        return self._stand_ins[key]

    def reveal(self, value: Value) -> Value:
        return self._values.get(computed.hcl(value), value) if computed.is_secret(value) else value


def _variable_name(*names: str) -> str:
    label = label_of(names)
    return f"{label}_value" if label in _RESERVED else label
