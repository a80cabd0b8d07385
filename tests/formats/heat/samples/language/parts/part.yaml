heat_template_version: 2016-04-08
parameters:
  label: {type: string, default: own-default}
  items: {type: comma_delimited_list, default: []}
  optional: {type: string, default: its-default}
  in_defaults: {type: string}
  in_parameters: {type: string, default: not-inherited}
resources:
  inner: {type: OS::Heat::Value, properties: {value: {get_param: label}}}
outputs:
  OS::stack_id: {value: {list_join: ["-", [id, {get_param: label}]]}}
  seen:
    value:
      - [get_param: label, get_param: items, get_param: in_defaults, get_param: in_parameters]
      - {list_concat: [[data], [before pike]]}
      - {if: [data, before, newton]}
  optional: {value: {get_param: optional}}
  script: {value: {get_file: ../site/start.sh}}
  facade: {value: {resource_facade: metadata}}
