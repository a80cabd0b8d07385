"""Hidden parameters, which become sensitive variables. Their values are only checked, never written."""

from hostspread.files import Node
from hostspread.formats.heat.language import late
from hostspread.formats.heat.language.parameters import checks_at_apply, type_of, typed
from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import Path, Plan, Variable, label_of

_RESERVED = (
    "source",
    "version",
    "providers",
    "count",
    "for_each",
    "lifecycle",
    "depends_on",
    "locals",
    "provider",
)


class HiddenParameters:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._names: set[str] = set()
        self._stand_ins: dict[tuple[str, str], Value] = {}
        self._values: dict[str, Value] = {}

    def hide(self, name: str, declared: Node, value: Value, path: Path) -> Value:
        """The late value that stands for a hidden one, which is None if it is left for the apply to give.

        The members of a group share a variable, as long as they share its value.
        """
        if (key := (name, repr(value))) not in self._stand_ins:
            label = label_of((*path, name) if name in self._names else (name,))
            variable = Variable(name=f"{label}_value" if label in _RESERVED else label, origin=declared)
            self._plan.add(variable)
            self._names.add(name)
            stand_in = typed(type_of(declared), late.text(late.symbol(variable.number, secret=True)))
            variable.checks = checks_at_apply(declared, stand_in)
            self._stand_ins[key] = stand_in
            if value is not None:
                self._values[late.hcl(stand_in)] = value
        return self._stand_ins[key]

    def reveal(self, value: Value) -> Value:
        return self._values.get(late.hcl(value), value) if late.is_secret(value) else value
