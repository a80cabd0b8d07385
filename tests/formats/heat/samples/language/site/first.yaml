parameters: {explicit: from-parameters, in_parameters: from-parameters, in_later_file: first}
parameter_defaults: {explicit: from-defaults, in_parameters: from-defaults, in_defaults: from-defaults}
resource_registry:
  Site::Part: ../parts/part.yaml
  Site::Heat::*: OS::Heat::*
  OS::Heat::WaitConditionHandle: OS::Heat::None
  resources:
    special: {Site::Special: OS::Heat::Value}
