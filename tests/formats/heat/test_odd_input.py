"""Templates that Heat takes although they look wrong, and arguments of any shape."""

import pytest

from hostspread.formats.heat.language.functions import pure_functions
from tests.formats.heat.writing import convert, group, refusal, rules, server, write

SCALARS = [0, 1.5, True, None, "", "x"]
SHAPES = [
    *SCALARS,
    [],
    {},
    *([one] for one in [*SCALARS, [], {}]),
    *([one, other] for one in (0, "x", None, [0], {"a": 0}) for other in (0, "x", None, [0], {"a": 0})),
    *(
        dict.fromkeys(keys.split(), one)
        for keys in ("template params", "template for_each")
        for one in SCALARS
    ),
    *(dict.fromkeys(keys.split(), one) for keys in ("expression data", "host port path") for one in SCALARS),
]
OWN = "get_param get_resource get_attr get_file resource_facade if Ref Fn::ResourceFacade Fn::GetAZs"


def test_the_last_of_two_values_counts_in_every_file(tmp_path):
    (tmp_path / "main.yaml").write_text(
        "heat_template_version: rocky\n"
        "parameters:\n  a: {type: string}\n  a: {type: string, default: last}\n  b: {type: string}\n"
        "resources: {part: {type: part.yaml}}\n"
        "outputs:\n  all: {value: [{get_param: a}, {get_param: b}, {get_attr: [part, c]}]}\n"
        "  merged: {<<: {value: first}, <<: {value: last}}\n"
    )
    (tmp_path / "part.yaml").write_text("heat_template_version: rocky\noutputs: {c: {value: 1, value: last}}")
    (tmp_path / "env.json").write_text('{"parameters": {"b": "first", "b": "last"}}')
    plan, warnings = convert(tmp_path / "main.yaml", environments=[tmp_path / "env.json"])
    assert [one.value for one in plan.outputs.values()] == [["last"] * 3, "last"]
    assert [(one.rule, one.place.removeprefix(f"{tmp_path}/")) for one in warnings] == [
        ("duplicate-key", "main.yaml:4: parameters.a"),
        ("duplicate-key", "env.json:1: parameters.b"),
        ("duplicate-key", "part.yaml:2: outputs.c.value"),
    ]


@pytest.mark.parametrize("version", ["2013-05-23", "2021-04-16"])
def test_no_shape_of_arguments_gives_a_traceback(tmp_path, version):
    names = [*pure_functions(version), *OWN.split()]
    outputs = {f"{name} {n}": {"value": {name: shape}} for name in names for n, shape in enumerate(SHAPES)}
    findings = refusal(write(tmp_path / "main.yaml", version, outputs=outputs)).findings
    assert all("main.yaml:" in finding.place for finding in findings)
    assert "the parent resource has no '0'" in [finding.summary for finding in findings]


@pytest.mark.parametrize("policy", [1, {"rolling_update": [2]}, {"rolling_update": {"min_in_service": [-1]}}])
def test_an_odd_update_policy_draws_only_warnings(tmp_path, policy):
    resources = {"web": group(2, server()) | {"update_policy": policy}}
    plan, warnings = convert(write(tmp_path / "main.yaml", resources=resources))
    assert set(rules(warnings)) == {"not-converted"}
    assert {one.pool for one in plan.resources.values()} == {("web", 1)}
