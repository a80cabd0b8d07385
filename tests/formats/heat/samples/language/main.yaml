# The language alone: nothing here is made in the cloud, and each output is one behaviour.
heat_template_version: wallaby

parameters:
  explicit: {type: string, default: from-template}
  in_parameters: {type: string, default: from-template}
  in_defaults: {type: string, default: from-template}
  in_later_file: {type: string}
  untrimmed: {type: comma_delimited_list, default: "a, b ,c"}
  empty_list: {type: comma_delimited_list, default: ""}
  numbers: {type: comma_delimited_list, default: [22, 443]}
  document: {type: json, default: '{"sizes": [10, 20], "nested": {"key": "value"}}'}
  function_as_data: {type: json, default: {get_param: explicit}}
  switch: {type: boolean, default: "on"}
  size: {type: number, default: "2", constraints: [range: {min: 1, max: 3}, modulo: {step: 2, offset: 0}]}
  stage: {type: string, default: prod, constraints: [allowed_pattern: "[a-z]+", allowed_values: [prod, test]]}
  version: {type: string, default: 1.10}

conditions:
  is_prod: {equals: [{get_param: stage}, prod]}
  is_test: {not: is_prod}
  both: {and: [is_prod, {get_param: switch}]}
  either: {or: [is_test, {contains: [a, {get_param: untrimmed}]}]}
  long: {yaql: {expression: $.data.len() > 1, data: {get_param: numbers}}}

resources:
  absent: {type: OS::Heat::Value, condition: is_test, properties: {value: never}}
  number: {type: OS::Heat::Value, condition: {and: [both, either, long]}, properties: {type: number, value: "7"}}
  nothing: {type: OS::Heat::None, depends_on: absent, properties: {anything: goes}}
  mapped_away: {type: OS::Heat::WaitConditionHandle}
  by_wildcard: {type: Site::Heat::Value, properties: {value: through a wildcard}}
  special: {type: Site::Special, properties: {value: mapped for this resource alone}}
  no_properties:
    type: Site::Part
  nested:
    type: parts/part.yaml
    properties: {label: given, items: ["a,b", c], optional: null}
  old: {type: parts/old.yaml}
  numbered:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: size}
      removal_policies: [{resource_list: ["0", 2]}]
      resource_def:
        type: OS::Heat::Value
        properties:
          value:
            "key%index%": ["n%index%"]
            picked: {get_param: [document, sizes, "%index%"]}
  none_at_all:
    type: OS::Heat::ResourceGroup
    properties: {count: "0", resource_def: {type: OS::Heat::Value, properties: {value: 1}}}
  outer:
    type: OS::Heat::ResourceGroup
    properties:
      resource_def:
        type: OS::Heat::ResourceGroup
        properties:
          count: 2
          index_var: "%inner%"
          resource_def: {type: OS::Heat::Value, properties: {value: "%index%.%inner%"}}
  wrappers:
    type: OS::Heat::ResourceGroup
    properties:
      resource_def: {type: parts/part.yaml, properties: {label: "w%index%", optional: null}, metadata: {role: web}}
  config:
    type: OS::Heat::CloudConfig
    properties:
      cloud_config: {runcmd: ["echo ${HOME} %{x}", [a, 1]], text: "two\nlines\n", name: "é", flag: true}

outputs:
  yaml: {value: [2024-01-02, yes, off, 010, "010", 1.5, ~, {get_param: version}]}
  precedence:
    value: [get_param: explicit, get_param: in_parameters, get_param: in_defaults, get_param: in_later_file]
  types:
    value: [get_param: untrimmed, get_param: empty_list, get_param: numbers, get_param: function_as_data,
            get_param: switch, get_param: size]
  paths:
    value: [get_param: [document, sizes, "1"], get_param: [document, nested, missing], get_param: [document, sizes, 9]]
  pseudo: {value: [get_param: "OS::stack_name", get_param: "OS::stack_id", get_param: "OS::project_id"]}
  replaced:
    value:
      str_replace:
        template: "ab abc b $null $flag $map $list ${shell} %{percent} $${both} $"
        params: {ab: "b!", abc: ab, b: "[ab]", $null: null, $flag: true, $map: {z: 1, a: [é]}, $list: [1, "2"]}
  strict: {value: [str_replace_strict: {template: a, params: {a: ""}}, str_replace_vstrict: {template: a, params: {a: 0}}]}
  joined: {value: {list_join: ["-", [a, null], [{b: 1}], []]}}
  split: {value: [str_split: [",", "a,,b"], str_split: [",", "a,b", "-1"]]}
  product: {value: {repeat: {for_each: {"%p%": {get_param: numbers}, "%n%": [x, "y"]}, template: {"%n%": "%p%", kept: 1}}}}
  zipped: {value: {repeat: {for_each: {"%a%": [a, b], "%b%": [c, d]}, permutations: false, template: "%a%%b%"}}}
  digest: {value: {digest: [SHA256, café]}}
  maps:
    value:
      - map_merge: [{a: 1, b: {c: 2}}, null, {b: {d: 3}}]
      - map_replace: [{a: x, b: [z]}, {keys: {a: A}, values: {x: X}}]
  lists:
    value:
      - list_concat: [[a], null, [a, b]]
      - list_concat_unique: [[a, {k: 1}], [a, {k: 1}, b]]
      - filter: [[null, ""], [a, "", null, b]]
      - contains: [b, [a, b]]
  url:
    value:
      make_url: {scheme: https, username: "a b", password: "p@ss", host: "2001:db8::1", port: 8443, path: "a b/c",
                 query: {q: "x y/z"}, fragment: "top 1"}
  yaql: {value: {yaql: {expression: "$.data.sizes.select($ * 2).where($ > 20)", data: {get_param: document}}}}
  chosen: {value: [if: [is_test, {get_attr: [absent, value]}, other], if: [true, a, b], if: [{not: both}, a, b]]}
  removed: {value: {list: [a, if: [is_test, b]], gone: {if: [is_test, c]}, kept: {if: [is_prod, d]}}}
  false_output: {condition: is_test, value: {get_attr: [absent, value]}}
  values:
    value: [get_attr: [number, value], get_attr: [nothing, whatever], get_attr: [mapped_away, curl_cli],
            get_attr: [by_wildcard, value], get_attr: [special, value]]
  nested:
    value: [get_attr: [nested, seen], get_attr: [no_properties, seen], get_resource: nested,
            get_attr: [nested, resource.inner.value], get_attr: [nested, script]]
  null_property: {value: {get_attr: [nested, optional]}}
  null_in_a_group: {value: {get_attr: [wrappers, optional]}}
  old: {value: {get_attr: [old, all]}}
  group:
    value: [get_attr: [numbered, value], get_attr: [numbered, attributes, value, picked],
            get_attr: [numbered, resource.3.value], get_attr: [numbered, removed_rsrc_list],
            get_attr: [none_at_all, value], get_attr: [outer, value], get_resource: numbered]
  references:
    value: [get_attr: [wrappers, refs], get_attr: [wrappers, refs_map], get_attr: [wrappers, resource.0],
            get_attr: [wrappers, facade]]
  cloud_config_text: {value: {list_join: ["", ["as text: ", get_attr: [config, config]]]}}
