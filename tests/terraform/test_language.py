import json

import pytest

from hostspread.model.limits import UUID_IN_TERRAFORM
from hostspread.model.unknown import Unknown
from hostspread.terraform.language.evaluation import Evaluator
from hostspread.terraform.language.functions import FUNCTIONS
from hostspread.terraform.language.syntax import parse_template, references
from tests.support.terraform import Terraform

TEMPLATES = {
    "a${1 + 2 * 3}b": "a7b",
    "${7 / 2} ${6 / 2} ${-7 % 3} ${2 - 1 - 1}": "3.5 3 -1 0",
    '${"$"}{x} $${y} %%{z} ${"\\u00e9\\"\\r"}': '${x} ${y} %{z} é"\r',
    'a ${~ "b" ~} c': "abc",
    '${1 < 2 && !false ? "y${true}" : "n"}': "ytrue",
    '${1 == "1" || null != null}': False,
    '${[for i, z in ["a", "b"] : "${i}${upper(z)}" if i > 0]}': ["1B"],
    '${{for k, v in {b = 1, a: 1, (lower("C")) = 2} : v => k...}}': {"1": ["a", "b"], "2": ["c"]},
    "${[{a = [1]}, {a = [2]}][*].a[0]}": [1, 2],
    "${[{a = 1}, {a = 2}].*.a[0]}": 1,
    "${[[1, 2]].0[1] /* comment */}": 2,
    '${[for k, v in toset(["b", "a", "b"]) : "${k}${v}"]}': ["aa", "bb"],
    '${try({}["x"], [][0], "none")} ${can(tonumber("x"))}': "none false",
    '${format("db-%02d-%s-%v%%", 3, "a", true)}': "db-03-a-true%",
    '${formatlist("%s-%d", "a", range(1, 3))}': ["a-1", "a-2"],
    '${element(["a", "b"], 3)}${lookup({a = 1}, "b", 2)}${length("abc")}${index(["a", "b"], "b")}': "b231",
    "${max([1, 3]...)}${min(4, 5)}${abs(-1)}${ceil(1.5)}${floor(1.5)}${sum([1, 2])}": "341213",
    "${flatten([[1], [[2]], concat([3], slice(reverse(range(6)), 0, 2))])}": [1, 2, 3, 5, 4],
    '${join("-", sort(distinct(compact(split(",", "b,,a,b")))))}': "a-b",
    "${merge({a = 1}, null, zipmap(keys({b = 0}), values(tomap({x = 2}))))}": {"a": 1, "b": 2},
    '${coalesce(null, "", "x")}${one(coalescelist([], ["y"]))}${tostring(tobool("true"))}': "xytrue",
    '${trimprefix(trimsuffix(trimspace(" abc "), "c"), "a")}': "b",
    '${replace(substr("hello", -4, 3), "l", "L")}': "eLL",
    '${alltrue([startswith("ab", "a"), endswith("ab", "b")]) && anytrue([contains([1], 1)])}': True,
    '${setproduct(tolist(["a"]), [1, 2])}': [["a", 1], ["a", 2]],
    '${setunion(["b"], nonsensitive(jsondecode("[\\"a\\"]")))}': ["a", "b"],
    f'${{[for text in ["{"0" * 32}", "a"] : can(regex("{UUID_IN_TERRAFORM}", text))]}}': [True, False],
}


def evaluate(template):
    return Evaluator(Unknown).json(template, {})


@pytest.mark.parametrize(("template", "expected"), TEMPLATES.items())
def test_templates(template, expected):
    assert evaluate(template) == expected


@pytest.mark.slow
def test_terraform_gives_the_same_values_for_every_function(tmp_path):
    assert [name for name in FUNCTIONS if f"{name}(" not in "".join(TEMPLATES)] == []
    outputs = {f"o{number}": {"value": template} for number, template in enumerate(TEMPLATES)}
    (tmp_path / "main.tf.json").write_text(json.dumps({"output": outputs}))
    planned = Terraform(tmp_path).plan()["output_changes"]
    assert [planned[name]["after"] for name in outputs] == list(TEMPLATES.values())


@pytest.mark.parametrize(
    "template",
    [
        "${x + 1}",
        "a${x}",
        "${try(x.y, 1)}",
        "${x ? 1 : 2}",
        "${uuid()}",
        "${[x] == [1]}",
        "${1 +}",
        "%{ if x }",
        '${"a',
    ],
)
def test_what_cannot_be_evaluated_is_unknown(template):
    assert isinstance(evaluate(template), Unknown)


def test_escaped_text_is_not_a_reference():
    tree = parse_template('$${a.b} ${"c.d"} ${e.f["g"].id} ${data.h.i.id}')
    assert set(references(tree)) == {("e.f", "g"), ("data.h.i", "id")}
