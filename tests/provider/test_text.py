import base64
import random

import pytest

from hostspread.provider import Resource, expression, output, quote, variable, verbatim_user_data
from tests.support.stacks import synthesize
from tests.support.terraform import BINARIES

PIECES = [
    "$",
    "%",
    "{",
    "}",
    "${",
    "%{",
    "$${",
    "~}",
    "\r",
    "\n",
    "\r\n",
    '"',
    "\\",
    "\\n",
    "\t",
    "\b",
    "a",
    "é",
    "😀",
]


def awkward_texts(count):
    generator = random.Random(7)
    return ["".join(generator.choices(PIECES, k=generator.randint(1, 7))) for _ in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize("binary", BINARIES)
def test_any_text_evaluates_to_itself_alone_around_a_token_as_a_key_and_quoted(tmp_path, binary):
    texts = awkward_texts(400)

    def build(stack):
        token = variable(stack, "middle")
        output(stack, "alone", texts)
        output(stack, "around", [text + token + text for text in texts])
        output(stack, "keys", dict.fromkeys(texts, 1))
        output(stack, "quoted", expression(quote([text + token for text in texts])))

    terraform = synthesize(tmp_path, build).terraform(binary)
    terraform.apply("-var=middle=|")
    assert terraform.outputs() == {
        "alone": texts,
        "around": [f"{text}|{text}" for text in texts],
        "keys": dict.fromkeys(texts, 1),
        "quoted": [f"{text}|" for text in texts],
    }


@pytest.mark.parametrize("data", ["true", "abcd\nefgh\n", "\n", "cafe\u0301", b"\x1f\x8b"])
def test_user_data_that_would_be_altered_on_the_way_is_encoded(data):
    assert base64.b64decode(verbatim_user_data(data)) == (data if isinstance(data, bytes) else data.encode())


def test_ordinary_user_data_stays_readable():
    assert verbatim_user_data("#cloud-config\n") == "#cloud-config\n"


def test_a_token_may_stand_for_a_number_a_flag_or_a_list(tmp_path):
    def build(stack):
        token = variable(stack, "x")
        Resource(stack, "networking_network_v2", {"mtu": token, "shared": token, "tags": token}, part="net")

    network = synthesize(tmp_path, build).resources("openstack_networking_network_v2")["net"]
    assert network["mtu"] == network["shared"] == network["tags"] == "${var.x}"
