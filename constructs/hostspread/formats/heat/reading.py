"""Converts the top template, with its environments and parameters, into a plan."""

import json
from collections.abc import Callable
from contextlib import suppress

from hostspread.files import Node
from hostspread.findings import InputError, input_error
from hostspread.formats.heat import composition
from hostspread.formats.heat.conversion import Conversion, Runaway
from hostspread.formats.heat.hidden_parameters import HiddenParameters
from hostspread.formats.heat.language.computed import is_computed
from hostspread.formats.heat.language.environment import SECTIONS, Environment
from hostspread.formats.heat.language.sources import Sources, default_root, read_file, warn_of_duplicates
from hostspread.formats.heat.language.template import VERSION_KEY, Template
from hostspread.formats.heat.plan import Output, Plan
from hostspread.formats.heat.pools import assign_pools
from hostspread.formats.heat.resource import Definition
from hostspread.formats.heat.stack import Given, Stack
from hostspread.formats.inputs import Inputs


def read(inputs: Inputs, spell_token: Callable[[str], str] = str) -> Plan:
    """`spell_token` gives the expression behind a CDKTF token among the parameters."""
    problems, plan = inputs.problems, Plan(inputs.stack_name, spell_token)
    template = Template.read(warn_of_duplicates(_only_template(inputs), problems))
    documents = (read_file(file, problems) for file in inputs.environments)
    environment = Environment.merged(documents, template, problems)
    if inputs.root and not inputs.root.is_dir():
        raise input_error(str(inputs.root), "the root is not a folder", "check the path")
    files = (*inputs.files, *inputs.environments)
    conversion = Conversion(
        sources=Sources([inputs.root] if inputs.root else map(default_root, files), problems),
        environment=environment,
        initial_size=inputs.initial_size,
        problems=problems,
        convert=composition.convert,
        plan=plan,
        hidden=HiddenParameters(plan),
    )
    top = Definition(path=(), node=template.node, type="", properties={}, registry=environment.registry)
    stack = Stack(conversion, template, _given(inputs, template, environment), top)
    try:
        stack.convert()
        conversion.at_outputs = True
        for name, node in template.outputs.items():
            with problems.gathered():
                plan.outputs[name] = Output(stack.outputs[name](), node.text_at("description"))
    except Runaway as runaway:
        raise InputError(*runaway.args) from None
    except RecursionError:
        summary = "functions and templates are nested too deeply to evaluate"
        raise template.node.error(summary, "flatten them", rule="too-deep") from None
    assign_pools(conversion)
    _ = plan.in_order  # refuses a cycle before Node starts
    return plan


def _only_template(inputs: Inputs) -> Node:
    first, *others = sorted(inputs.documents, key=lambda document: not document.get(VERSION_KEY))
    if others:
        fix = "give the top template alone: it finds its nested templates, and environments go after -e"
        raise others[0].error("a Heat stack has one template, and this is a second document", fix)
    if isinstance(first.value, dict) and first.value and set(first.value) <= set(SECTIONS):
        raise first.error("this is an environment, not a template", "give it after -e, with its template")
    return first


def _given(inputs: Inputs, template: Template, environment: Environment) -> Given:
    inputs.refuse_other_parameters(template.parameters)
    for name, node in environment.parameters.items():
        if name not in template.parameters:
            summary = f"the template has no parameter {name!r}"
            fix = "remove it, or if a nested template takes it, move it to parameter_defaults"
            inputs.problems.error(node, summary, fix, rule="unknown-parameter")
    given = {name: (node.plain(), node) for name, node in environment.parameters.items()}
    for name, declared in template.parameters.items():
        if is_computed(token := inputs.parameters.get(name)):
            given[name] = token, Node(None, f"parameter {name}")
        elif explicit := inputs.parameter(name):
            value, is_list = explicit.plain(), declared.text_at("type") == "comma_delimited_list"
            if is_list and isinstance(value, str) and value[:1] == "[":
                with suppress(ValueError, RecursionError):
                    value = json.loads(value)
            given[name] = value, explicit
    return given
