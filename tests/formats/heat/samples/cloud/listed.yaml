heat_template_version: rocky
parameters:
  items: {type: comma_delimited_list}
outputs:
  items: {value: {get_param: items}}
