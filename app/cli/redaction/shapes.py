"""What a secret looks like. Every pattern stays within one line and has a longest match, so a search is linear."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from app.core.own_tokens import OWN_TOKEN

Span = tuple[int, int]

SHORTEST_VALUE = 8
LONGEST_MATCH = 20_000

_KEY_SHAPES = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{36,255}+|github_pat_\w{22,255}+",  # GitHub
    r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w.-]{20,255}+",  # GitLab
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,255}+|sk-[A-Za-z0-9]{32,255}+",  # Anthropic, OpenAI and the like
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,255}+|whsec_[A-Za-z0-9+/=]{24,255}+",  # Stripe
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,255}+|hooks\.slack\.com/services/[A-Za-z0-9/]{20,255}+",  # Slack
    r"discord(?:app)?\.com/api/webhooks/[0-9]{1,30}+/[\w-]{20,255}+",  # Discord
    r"AIza[\w-]{35}|ya29\.[\w.-]{20,2000}+|GOCSPX-[\w-]{20,255}+",  # Google
    r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,2000}+|hf_[A-Za-z0-9]{30,255}+|dckr_pat_[\w-]{20,255}+",  # Registries
    r"SG\.[\w-]{22}\.[\w-]{43}|do[opr]_v1_[0-9a-f]{64}|shp(?:at|ss|ca)_[0-9a-f]{32}",  # SendGrid, DigitalOcean, Shopify
    r"lin_api_[A-Za-z0-9]{40}|tskey-[\w-]{20,255}+|hv[sb]\.[\w-]{24,255}+",  # Linear, Tailscale, Vault
    r"AGE-SECRET-KEY-1[0-9A-Z]{58}",  # age
    r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,8000}+\.[\w-]{8,2000}+",  # A JSON Web Token
)
# A key does not begin inside a word. Output often has an escaped newline or a colour just before one.
_KEY = re.compile(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[0-9]m)|(?<=%3D))(?:{'|'.join(_KEY_SHAPES)})", re.ASCII)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,200}+:(?![$<{%*])([^\s/@\"'`]{3,500}+)@")
_AUTHORIZATION = re.compile(r"(?i:authorization)[\\\"': =]{1,8}+(?i:bearer|basic|token) ([\w.~+/=-]{12,8000}+)")
_PRIVATE_KEY_START = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY_IN_A_LINE = re.compile(rf"{_PRIVATE_KEY_START}([A-Za-z0-9+/=\\ ]{{32,16000}}+)")
PRIVATE_KEY_OPENS = re.compile(rf"{_PRIVATE_KEY_START}\W{{0,4}}(?:n\W{{0,4}})?$")
# Its lines may be indented, quoted, numbered or part of a diff.
PRIVATE_KEY_LINE = re.compile(r"(?:[ \t]*+[0-9]++[\t:→])?[\s\"'#>+-]*+([A-Za-z0-9+/=]++)(?:\\n)?[\s\"',+\\]*+")
PRIVATE_KEY_HEADER = re.compile(r"[\s+-]*+(?:(?:Proc-Type|DEK-Info|Version|Comment): .*\s*)?")

# A name must end in one of these: TOKEN_URL and PASSWORD_FILE only say where a secret is.
_SECRET_WORD = (
    r"(?P<word>(?i:secret(?:[_-]?key(?:[_-]base)?)?|pass(?:word|wd|phrase)|[_.-](?:pass|pwd|auth|pat)|credentials?"
    r"|token|(?:api|access|private|signing|encryption|master|account|license)[_-]?key)|_KEY)(?:_?[0-9]{1,2})?"
)
_SECRET_NAME = re.compile(rf"{_SECRET_WORD}$")
_ASSIGNMENT = re.compile(
    rf"""{_SECRET_WORD}\\?["']?(?P<sign>[ \t]{{0,40}}+(?:=>|:=|[:=])[ \t]{{0,40}}+)"""
    r"""(?:\\?(?P<quote>["'])(?P<quoted>[^"'\\\r\n]{4,4000}+)"""
    r"""|(?P<bare>[^\s"'`\\,;&()\[\]{}<>\x1b]{4,4000}+)(?![(\[{]))"""
)
_SETTING = re.compile(
    r"""\s*+(?:export\s++|-\s++)?["']?(?P<name>(?:[\w./@-]|(?<=/):)++)["']?\s*+(?:=|:(?!//))\s*+(?P<value>.*)"""
)
_QUOTED = re.compile(r"""(["'])(.*?)\1""")
# Removing code would hide it from the person who reviews it.
_CODE = re.compile(r"^[$%<*=~]|^\.{0,2}/[a-z_.]+/|\$[({]|[`{]|^(?:[A-Za-z_]\w*\??\.)+[A-Za-z_]+$")
_IDENTIFIER = re.compile(r"(?:[a-z]+[0-9]{0,3}_)+[a-z]+[0-9]{0,3}|(?:[A-Z]+[0-9]{0,3}_)+[A-Z]+[0-9]{0,3}")
_ORDINARY = re.compile(r"[A-Za-z][a-z_ -]*|[0-9.]+|(?:[a-z]+://)?(?:localhost|127\.0\.0\.1)(?::[0-9]+)?[\w/]*")
_PLACEHOLDERS = {"true", "false", "none", "null", "undefined", "password", "postgres", "changeme", "required", "string"}


def secret_spans(line: str) -> Iterator[Span]:
    """In any order, and they may overlap."""
    for whole in (OWN_TOKEN, _KEY):
        yield from (match.span() for match in whole.finditer(line))
    for part in (_URL_PASSWORD, _AUTHORIZATION, _PRIVATE_KEY_IN_A_LINE):
        yield from (match.span(1) for match in part.finditer(line) if match[1].lower() not in _PLACEHOLDERS)
    for match in _ASSIGNMENT.finditer(line):
        if _assigns_a_secret(match):
            yield match.span("quoted" if match["quote"] else "bare")


def _assigns_a_secret(match: re.Match[str]) -> bool:
    """Tells `DB_PASSWORD=swordfish` from `password: str` and `token = read_token()`."""
    value, word = match["quoted"] or match["bare"], match["word"]
    if value.lower() in _PLACEHOLDERS or _CODE.search(value):
        return False
    random = bool(re.search("[0-9]", value) and re.search("[A-Za-z]", value)) and not _IDENTIFIER.fullmatch(value)
    if word == "_KEY":  # As often that of a cache or a table.
        return random and len(value) >= 2 * SHORTEST_VALUE and " " not in value
    if word.isupper() and match["sign"] == "=":  # As a shell writes a variable.
        return True
    if match["quote"] and re.match("(?i)pass|secret", word):
        return len(value) >= SHORTEST_VALUE and (random or " " not in value)
    return random and len(value) >= SHORTEST_VALUE and " " not in value


def secret_variables(environment: Mapping[str, str]) -> list[str]:
    """The values of those with secret-looking names. One that is the path of a key file is not the key."""
    named = [value for name, value in environment.items() if _SECRET_NAME.search(name.upper())]
    return [value for value in named if value.lower() not in _PLACEHOLDERS and not _is_path(value)]


def _is_path(value: str) -> bool:
    path = PurePath(value)
    return path.is_absolute() and len(path.parts) > 2 and path.parts[1].isalpha() and len(path.parts[1]) < 9


def values_in(settings_file: str) -> list[str]:
    """The values in a file such as `.env`, `.npmrc`, a JSON or YAML file, or a bare key.

    A plain word, a number or a local address counts only under a secret-looking name, since it is everywhere else too.
    """
    values = []
    for line in settings_file.removeprefix("\ufeff").splitlines():
        if line.lstrip().startswith(("#", ";", "[", "-----")):
            continue
        setting = _SETTING.fullmatch(line)
        name, rest = (setting["name"], setting["value"]) if setting and setting["value"].strip("= ") else ("", line)
        if line.lstrip().startswith("{"):  # JSON on one line.
            found = re.findall(r':\s*"([^"]*)"', line)
        else:
            quoted = _QUOTED.match(rest.strip())
            found = [quoted[2] if quoted else rest.partition(" #")[0].strip().strip("\"',")]
        named_secret = _SECRET_NAME.search(name.upper())
        values += [value for value in found if named_secret or not _ORDINARY.fullmatch(value)]
    return [value for value in values if len(value) >= SHORTEST_VALUE and value.lower() not in _PLACEHOLDERS]
