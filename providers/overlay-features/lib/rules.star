# Reads the values, and validates them for schema.yaml: each rule is a description and a test.
load("@ytt:assert", "assert")
load("@ytt:base64", "base64")
load("@ytt:regexp", "regexp")
load("@ytt:struct", "struct")

def pem(text):
  return text if "-----BEGIN " in text else assert.try_to(lambda: base64.decode(text.strip()))[0] or ""
end

def _text(value):
  return str(value).lower() if type(value) == "bool" else str(value)
end

def _split(text):
  pieces = []
  for part in regexp.replace(r"\s+--", text, ";--").replace("\n", ";").split(";"):
    # A comma starts another flag only before "name=", so feature-gates=A=true,B=true stays whole.
    for i, piece in enumerate(part.split(",")):
      if i > 0 and not regexp.match(r"^\s*(--)?[a-z][a-z0-9-]*=", piece):
        pieces[-1] += "," + piece
      else:
        pieces.append(piece)
      end
    end
  end
  return [piece.strip() for piece in pieces if piece.strip()]
end

# flags returns APISERVER_EXTRA_ARGS as a map, or None if it is malformed.
def flags(value):
  value = struct.decode(value) if type(value) == "struct" else "" if value == None else value
  if type(value) == "yamlfragment":
    keys = list(value)
    is_map = keys and type(keys[0]) == "string" and "=" not in keys[0] and assert.try_to(lambda: value[keys[0]])[1] == None
    value = {key: value[key] for key in keys} if is_map else keys
  end
  if type(value) == "dict":
    pairs = value.items()
  elif type(value) in ["string", "list"]:
    pairs = [str(piece).split("=", 1) for piece in (_split(value) if type(value) == "string" else value)]
  else:
    return None
  end
  for pair in pairs:
    if len(pair) != 2 or not regexp.match(r"^-*[A-Za-z0-9][\w.-]*$", str(pair[0])) or type(pair[1]) not in ["string", "int", "float", "bool"]:
      return None
    end
  end
  named = {str(name).lstrip("-"): _text(text) for name, text in pairs}
  return named if len(named) == len(pairs) else None
end

def _is_address(text, schemes):
  rest = regexp.replace("^(?i)(" + schemes + ")://", text, "")
  return text == "" or not regexp.match(r"^\w+://", rest) and regexp.match(r"^[^\s\x00-\x1f/:][^\s\x00-\x1f]*$", rest)
end

def _is_certificates(text):
  return text.count("BEGIN CERTIFICATE") == text.count("END CERTIFICATE") and "BEGIN CERTIFICATE" in text and "PRIVATE KEY" not in text
end

proxy = ("an address such as http://host:port, without spaces", lambda v: _is_address(v, "https?|socks5h?"))
registry = ("an address such as https://host:port, without spaces", lambda v: _is_address(v, "https?"))
arguments = ("a map of flags, or name=value;name=value, with each name once", lambda v: flags(v) != None)
certificates = ("PEM certificates and no private key", lambda v: v == "" or _is_certificates(pem(v)))
zone = ("a name without spaces", lambda v: regexp.match(r"^\S+$", v))
distinct = ("a list without duplicates", lambda v: len({item: True for item in v}) == len(v))
word = ("a host, an address or a range", lambda v: regexp.match(r"^[\w.*:/\[\]%-]+$", v))
