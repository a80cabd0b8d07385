heat_template_version: 2013-05-23
parameters:
  word: {type: string, default: hello}
resources:
outputs:
  all:
    value:
      - {Ref: word}
      - {"Fn::Join": ["+", [a, b]]}
      - {"Fn::Select": ["1", {"Fn::Split": [",", "x,y"]}]}
      - {"Fn::Select": [key, '{"key": "from JSON"}']}
      - {"Fn::Replace": [{$a: b}, "$a$a"]}
      - {"Fn::Base64": unchanged}
      - {"Fn::MemberListToMap": [Name, Value, [.member.0.Name=k, .member.0.Value=v]]}
      - {repeat: data before 2015}
