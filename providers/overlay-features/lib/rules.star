# Reads the values, and validates them for schema.yaml: each rule is a description and a test.
load("@ytt:assert", "assert")
load("@ytt:base64", "base64")
load("@ytt:regexp", "regexp")
load("@ytt:struct", "struct")

_BEGIN, _END = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"

# pem returns certificates in their one valid form, however their line ends were typed, or "" for any other text.
def pem(text):
  if "-----BEGIN " not in text:
    text = assert.try_to(lambda: base64.decode(regexp.replace(r"\s", text, "")))[0] or ""
  end
  out = ""
  for part in text.split(_BEGIN)[1:]:
    body = regexp.replace(r"\s|\\[nr]", part.split(_END)[0], "")
    if _END not in part or not body.startswith("MI") or assert.try_to(lambda: base64.decode(body))[1] != None:
      return ""
    end
    out += "\n".join([_BEGIN] + [body[i:i + 64] for i in range(0, len(body), 64)] + [_END, ""])
  end
  return "" if "PRIVATE KEY" in text else out
end

def _text(value):
  return str(value).lower() if type(value) == "bool" else str(value)
end

# _split cuts text into flags, except inside quotes. It returns [""], which is no flag, if a quote stays open.
def _split(text):
  pieces, quote = [""], ""
  for i, char in enumerate(text.elems()):
    if quote:
      quote = "" if char == quote else quote
    elif char in "\"'" and pieces[-1].endswith("="):
      quote = char
    # A comma or a space starts another flag only before "name=", so feature-gates=A=true,B=true stays whole.
    elif char in ";\n" or char in ", \t" and regexp.match(r"^\s*(--[a-z]|[a-z][a-z0-9-]*=)", text[i + 1:i + 100]):
      pieces.append("")
      continue
    end
    pieces[-1] += char
  end
  return [""] if quote else [piece.strip(" \t\r,") for piece in pieces if piece.strip(" \t\r,")]
end

def _pair(piece):
  pair = str(piece).split("=", 1)
  return [pair[0], pair[1][1:-1]] if len(pair) == 2 and regexp.match(r"""^("[^"]*"|'[^']*')$""", pair[1]) else pair
end

# cloud-init reads the kubeadm config as a template of its own, in which only the instance's data mean something.
def _survives_cloud_init(text):
  return not regexp.match(r"\{[{%#]", regexp.replace(r"\{\{\s*(ds|v1)\.[^{}]*\}\}", text, ""))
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
    pairs = [_pair(piece) for piece in (_split(value) if type(value) == "string" else value)]
  else:
    return None
  end
  for pair in pairs:
    if len(pair) != 2 or not regexp.match(r"^-*[A-Za-z0-9][\w.-]*$", str(pair[0])) or type(pair[1]) not in ["string", "int", "float", "bool"]:
      return None
    elif not _survives_cloud_init(str(pair[1])):
      return None
    end
  end
  named = {str(name).lstrip("-"): _text(text) for name, text in pairs}
  return named if len(named) == len(pairs) else None
end

_USER = r"(([\w.~!$&'()*+,;=:@-]|%[0-9A-Fa-f]{2})+@)?"
_HOST = r"(\[[0-9A-Fa-f:.]+\]|\w[\w.-]*)(:\d{1,5})?"

def _is_address(text, schemes, path):
  return text == "" or not text.startswith("'") and regexp.match("^((?i:" + schemes + ")://)?" + _USER + _HOST + path + "$", text)
end

_ENCODED = "without quotes, and with special characters of a password percent-encoded"
proxy = ("an address such as http://host:port, " + _ENCODED, lambda v: _is_address(v, "https?|socks5h?", "/?"))
registry = ("one address such as https://host:port, " + _ENCODED, lambda v: _is_address(v, "https?", r"(/[\w./~-]*)?"))
arguments = ("a map of flags, or name=value;name=value, with each name once and no {{ }} but cloud-init's", lambda v: flags(v) != None)
certificates = ("PEM certificates and no private key", lambda v: v == "" or pem(v) != "")
zone = ("a name without spaces or quotes", lambda v: regexp.match(r"""^[^\s"',]+$""", v))
distinct = ("a list without duplicates", lambda v: len({item: True for item in v}) == len(v))
host = ("a host's name or address", lambda v: regexp.match(r"^(\w[\w.-]*|[0-9A-Fa-f:.]+)$", v))
word = ("a host, an address or a range", lambda v: regexp.match(r"^[\w.*:/\[\]%-]+$", v))
