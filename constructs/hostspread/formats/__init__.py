"""Files in, constructs out. Each format is a package of the same shape:

    reading.py      read(inputs) -> model               checks the files; never starts Node
    construct.py    build(scope, model, inputs)         adds the resources to a stack or a construct
                    the format's public construct, which calls the two

`hostspread synth` calls the same two functions, with the stack as the scope. Both report through
`inputs.problems` or by raising `InputError`. `conversion.py` runs them, and `recognition.py` lists
the formats.
"""
