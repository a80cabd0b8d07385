import base64
import json
import subprocess

import pytest

from hostspread import InputError
from hostspread.model.unknown import Unknown
from hostspread.terraform.tfvars import read_tfvars

SAMPLE = r"""# a comment
// another
/* and one
   of two lines */
zones = [
  "a", # the first
  "b",
]
count_of = 2 * 3
below = -1
large = 1e3
on = true
nothing = null
escapes = "a\"b\\c\n\u00e9 $${kept} %%{kept} # no comment"
sum = "n${1 + 1}"
nested = {
  plain = { "with space" = [1, -2.5], 3 = "x" }
  ("com${"puted"}") : false
  for_each = "a keyword"
}
doubled = [for n in [1, 2] : n * 2]
script = <<EOT
echo "$HOME" \n $${kept} ${1 + 1}
  # no comment
EOT
indented = <<-EOT
    one
      two
    EOT
last = "no line end"
""".strip()
VALUES = {
    "zones": ["a", "b"],
    "count_of": 6,
    "below": -1,
    "large": 1000,
    "on": True,
    "nothing": None,
    "escapes": 'a"b\\c\né ${kept} %{kept} # no comment',
    "sum": "n2",
    "nested": {"plain": {"with space": [1, -2.5], "3": "x"}, "computed": False, "for_each": "a keyword"},
    "doubled": [2, 4],
    "script": 'echo "$HOME" \\n ${kept} 2\n  # no comment\n',
    "indented": "one\n  two\n",
    "last": "no line end",
}


def read(folder, text, encoding="utf-8", newline="\n"):
    (folder / "terraform.tfvars").write_text(text, encoding=encoding, newline=newline)
    return read_tfvars(folder / "terraform.tfvars")


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_values_as_people_write_and_save_them(tmp_path, encoding, newline):
    assert read(tmp_path, SAMPLE, encoding, newline) == VALUES


@pytest.mark.slow
def test_terraform_reads_the_same_values(tmp_path):
    ours = read(tmp_path, SAMPLE)
    (tmp_path / "main.tf.json").write_text(json.dumps({"variable": {name: {} for name in ours}}))
    asked = f"base64encode(jsonencode([{', '.join(f'var.{name}' for name in ours)}]))"
    answer = subprocess.check_output(["terraform", "console"], input=asked, text=True, cwd=tmp_path)
    assert json.loads(base64.b64decode(json.loads(answer))) == list(ours.values())


@pytest.mark.parametrize("text", ["", "# only a comment", "\n\n"])
def test_a_file_may_set_nothing(tmp_path, text):
    assert read(tmp_path, text) == {}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("b = 'hunter2'", "not valid HCL"),
        ("b: hunter2", "not valid HCL"),
        ("b = hunter2", "cannot refer to a name"),
        ('b = ["${var.hunter2}"]', "cannot refer to a name"),
        ('b = upper("hunter2")', "cannot call a function"),
        ('variable "hunter2" {}', "cannot hold a block"),
        ('a = "hunter2"', "a is set twice"),
    ],
)
def test_what_terraform_refuses_is_refused_at_its_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path, f"a = 1\n{line}\n")
    assert "terraform.tfvars:2" in refusal.value.findings[0].place
    assert "hunter2" not in str(refusal.value)


def test_a_value_that_is_not_evaluated_leaves_the_others_known(tmp_path):
    values = read(tmp_path, 'a = "%{ if true }x%{ endif }"\nb = 1')
    assert isinstance(values["a"], Unknown)
    assert values["b"] == 1
