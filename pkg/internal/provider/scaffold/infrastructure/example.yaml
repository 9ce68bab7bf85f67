# `lcm bundle check` renders every plan with these values.
{{.Prefix}}_REGION: north-1
