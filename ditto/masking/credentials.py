"""Tells credentials from ordinary text: which variables hold one, and which parts of a secret are private.

A task fails rather than write or send masked text, so text that a secret shares with ordinary text is not masked.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from ditto.data import Json, as_text, from_json

SHORTEST_SECRET = 6
LONG = 12  # characters: a line, a piece of a secret or a variable's value is masked from this length

# These match a name as `_words_of` gives it.
_CREDENTIAL = re.compile(
    r"(token|secret|password|passwd|passphrase|passcode|credential|apikey)s?\b|\b(pass|pat|authorization)\b|"
    r"\w pwd\b|\b(api|access|private|signing|encryption|master|account|license) keys?\b"
)
_PERHAPS_CREDENTIAL = re.compile(r"\b(key|auth|webhook|webhook url)$")
_CREDENTIAL_FIELD = re.compile(r"\b(keys?|auth|pwd|pw|pin|otp|sig|signature|cookie|jwt|value|webhook( url)?)$")
_DESCRIPTION = re.compile(
    r"\b(file|path|dir|folder|sock|socket|helper|command|cmd|url|uri|endpoint|host|hostname|server|domain|port|"
    r"name|user|username|login|email|arn|type|kind|scopes?|region|location|zone|project|database|provider|issuer|"
    r"audience|status|version|method|mode|protocol|suffix|prefix|header|algorithm|env|var|variable|source|catalog|"
    r"account|count|size|ttl|duration|time|timestamp|exp|iat|nbf|expiry|expires|expiration|"
    r"(expires|created|issued|updated) \w+|\w+ id)$"
)
_NO_SECRET = re.compile(r"\b(public|publishable)\b|\b(idempotency|cache|gpg|project|site|anon|host|object|s3) key$")

_URL = re.compile(r"(?i)([a-z][a-z0-9+.:-]{0,30})://(?:([^\s/]*|[^\s/:]*:\D\S*)@)?([^\s/?#@]*)([^\s?#]*)(\S*)")
_SETTING = re.compile(r"""(?:export |- )?["']?([A-Za-z_][\w .-]{0,40}?)["']?\s*(?::\s|:$|=(?!=*$))\s*(.*)""")
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+ ?(Z|UTC|[+-][\d:]+)?)?")
_UNPRONOUNCEABLE = re.compile(r"(?i)[b-df-hj-np-tv-xz]{6}|[a-z]{17}")
_WORD = r"(?:[a-z]+(?:[A-Z][a-z]{2,})*|(?:[A-Z][a-z]{2,})+|[A-Z][a-z]|[A-Z]+)"
_WORD_OR_NUMBER = re.compile(rf"{_WORD}\d{{0,3}}|\d{{1,5}}|v\d(?:alpha|beta)\d?")
_COMMON = re.compile(
    r"-----(?:BEGIN|END) [A-Z0-9 ]+-----|"
    r"A?NBgkqhkiG9w0BAQEFAA|MBMGByqGSM49AgEGCCqGSM49AwEH|"  # in every RSA or P-256 key, public ones too
    r"(?<![a-z])(?:[a-z]{1,30}\.){1,5}(?:com|net|org|io|dev|app|cloud)\b"
)
_COMMON_PREFIX = re.compile(
    r"sk-ant-[a-z]+\d\d-|sk-svcacct-|github_pat_\d*|pypi-AgEIcHlwaS5vcmc|django-insecure-|AGE-SECRET-KEY-1|"
    r"eyJ[\w-]+\.(?=eyJ)"  # a JWT's header
)
_PREFIXED_KEY = re.compile(
    r"(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|hf_|gsk_|xai-|"
    r"npm_|pypi-|AIza|dop_v1_|shpat_|AGE-SECRET-KEY-)([\w-]{12,})"
)
_PASSWORD_PARAMETER = re.compile(r"(?i)[?&;]password=([^&;#]+)")
_PLACEHOLDER = re.compile(r"\$\{\w+\}|\$[A-Z_]+|\{+\w+\}+|<[\w-]+>|\*+|x-oauth-basic")


class Part(NamedTuple):
    """Text to mask: a secret, or a private part of one."""

    text: str
    in_pieces: bool  # whether any `LONG` characters of the text are masked, and not only the whole


def holds_credential(name: str, value: str) -> bool:
    """Whether a variable's name marks its whole value as a credential."""
    words, value = _words_of(name), value.strip()
    if len(value) < LONG or _NO_SECRET.search(words):
        return False
    is_named = _CREDENTIAL.search(words) and not _DESCRIPTION.search(words)
    return bool(is_named or (_PERHAPS_CREDENTIAL.search(words) and not is_ordinary(value))) and not _is_path(value)


def credentials_within(value: str) -> list[str]:
    """The credentials that show by their form, whatever holds them: passwords in URLs, and keys with known prefixes."""
    found = [key[0] for key in _PREFIXED_KEY.finditer(value) if not is_ordinary(key[1])]
    if "://" in value:
        for word in re.split(r"""[\s"]+|[,;](?=[\w+]+://)""", value):
            if url := _URL.search(word):
                for password in _passwords_in(url):
                    found += [password, _percent_decoded(password)]
    return list(dict.fromkeys(found))


def _passwords_in(url: re.Match[str]) -> list[str]:
    scheme, credentials, host, path, _ = url.groups("")
    user, _, password = credentials.partition(":")
    public = f"{scheme} {user} {host} {path.partition(';')[0]}"
    passwords = [password, *_PASSWORD_PARAMETER.findall(url[0])]
    return [each for each in passwords if each not in public and not _is_trivial(each)]


def _is_trivial(password: str) -> bool:
    """Whether masking the password would mask ordinary text, as with `changeme`, `123456` or `${PASSWORD}`."""
    if len(password) < SHORTEST_SECRET or _PLACEHOLDER.fullmatch(password):
        return True
    return len(password) < LONG and (password.isdigit() or (password.isalpha() and is_ordinary(password)))


def is_ordinary(text: str) -> bool:
    """Whether the text is made of words and small numbers, as `us-east-1` and `read:user` are."""
    runs = re.findall(r"[^\W_]+", text)
    return all(map(_WORD_OR_NUMBER.fullmatch, runs)) and not _UNPRONOUNCEABLE.search(text)


def parts_of(secret: str) -> Iterator[Part]:
    """The secret itself, and whatever in it is private."""
    yield Part(secret, in_pieces=False)
    text = secret.strip()
    yield Part(text, in_pieces=False)
    if (data := _structure_in(text)) is not None:
        yield from parts_within(data)
    elif "\n" in text or "-----BEGIN" in text:
        for line in re.split(r"\n|\\n" if "-----BEGIN" in text else r"\n", text):
            yield from _parts_of_line(line.strip())
    elif url := _URL.fullmatch(text):
        yield from _parts_of_url(url, known_secret=True)
    elif settings := _settings_in(text):
        for name, value in settings:
            yield from _parts_of_field(name, value)
    else:
        yield from _parts_of_token(text)


def parts_within(data: Json) -> list[Part]:
    """The private parts of a mapping or list. If none looks private, all count but descriptions such as `host`."""
    for known_secret in (False, True):
        parts = [part for field in _fields(data, "", known_secret) for part in _parts_of_field(*field)]
        if parts := [part for part in parts if len(part.text.strip()) >= SHORTEST_SECRET]:
            break
    return parts


def _fields(data: Json, name: str, known_secret: bool) -> Iterator[tuple[str, str, bool]]:
    if isinstance(data, dict):
        known_secret = known_secret or bool(_CREDENTIAL.search(_words_of(name)))
        for key, inner in data.items():
            yield from _fields(inner, key, known_secret)
    elif isinstance(data, list):
        for inner in data:
            yield from _fields(inner, name, known_secret)
    elif data is not None and not isinstance(data, bool):
        yield name, as_text(data), known_secret


def _parts_of_field(name: str, value: str, known_secret: bool = False) -> Iterator[Part]:
    """With `known_secret`, the field is among credentials, so it counts as one unless named like `host`."""
    words, url = _words_of(name), _URL.fullmatch(value)
    describes, named = _DESCRIPTION.search(words), _CREDENTIAL.search(words)
    if _CREDENTIAL_FIELD.search(words) or ((named or known_secret) and not describes):
        yield from parts_of(value)
    elif url:
        yield from _parts_of_url(url, known_secret=False)
    elif describes:
        if named and words.endswith(" id") and not is_ordinary(value):  # such as `secret_id`
            yield from parts_of(value)
    elif not _TIME.fullmatch(value) and (not is_ordinary(value) or re.search(r"\d\d|[^\W\d]\d", value)):
        yield from parts_of(value)


def _parts_of_line(line: str) -> Iterator[Part]:
    setting = _SETTING.fullmatch(line)
    if setting and is_ordinary(setting[1]):
        yield from _parts_of_field(setting[1], _unquoted(setting[2].removesuffix(",")))
    elif url := _URL.fullmatch(line):
        yield from _parts_of_url(url, known_secret=True)
    elif not re.fullmatch(r"\[[\w -]+\]", line) and (len(line) >= LONG or not is_ordinary(line)):
        if not _COMMON.fullmatch(line):
            yield Part(line, in_pieces=False)
        yield from _parts_of_token(line)


def _parts_of_url(url: re.Match[str], *, known_secret: bool) -> Iterator[Part]:
    """With `known_secret`, if no part of the URL looks private, its whole path and query count as private."""
    scheme, credentials, host, path, query = url.groups("")
    user, _, password = credentials.partition(":")
    if not is_ordinary(unquote(user)) and len(password) < LONG:  # a token in the user's place
        yield Part(user, in_pieces=True)
    if password not in f"{scheme} {user} {host} {path} password":  # as in postgres://postgres:postgres@db
        yield from (Part(password, in_pieces=True), Part(_percent_decoded(password), in_pieces=True))
    parts = list(_parts_of_path(path)) if scheme.lower().startswith(("http", "ws")) else []
    parts += _parts_of_query(query)
    if known_secret and not parts and not credentials:
        whole = [
            Part(path, in_pieces=False),
            Part(query[1:], in_pieces=False),
            Part(path.rpartition("/")[2], in_pieces=True),
        ]
        parts = [part for part in whole if len(part.text) >= LONG]
    if parts:
        yield from parts
        yield Part(path + query, in_pieces=False)


def _parts_of_path(path: str) -> Iterator[Part]:
    segments = path.split("/")
    if unusual := [index for index, segment in enumerate(segments) if not is_ordinary(unquote(segment))]:
        yield Part(path, in_pieces=False)
        yield Part("/".join(segments[unusual[0] : unusual[-1] + 1]), in_pieces=True)
        yield from (Part(segment, in_pieces=True) for segment in segments[unusual[0] :] if len(segment) >= LONG)


def _parts_of_query(query: str) -> Iterator[Part]:
    for pair in re.split(r"[?&#;]", query):
        name, value = pair.split("=", 1) if "=" in pair.rstrip("=") else ("", pair)
        if value and (parts := list(_parts_of_field(name, _percent_decoded(value)))):
            yield from (*parts, Part(value, in_pieces=False), Part(query[1:], in_pieces=False))


def _parts_of_token(text: str) -> Iterator[Part]:
    if prefix := _COMMON_PREFIX.match(text):
        # Other tokens share the prefix, so mask it only together with the first characters after it.
        yield Part(text[: prefix.end() + LONG // 2], in_pieces=False)
        text = text[prefix.end() - LONG // 2 :]
    pieces = _COMMON.split(text)
    yield from (
        Part(piece.strip(), in_pieces=True) for piece in pieces if len(pieces) == 1 or len(piece.strip()) >= LONG
    )


def _structure_in(text: str) -> Json:
    with suppress(ValueError):
        return from_json(text) if text.startswith(("{", "[")) else None
    return None


def _settings_in(text: str) -> list[tuple[str, str]]:
    """The fields of a connection string, such as `Server=db;Password=…` or `host=db password=…`."""
    for separator in (r";\s*(?=[A-Za-z][\w ]{0,40}=)", r"\s(?=[a-z_]{1,40}=)"):
        pairs = [each.partition("=") for each in re.split(separator, text.removesuffix(";"))]
        names = [_words_of(name) for name, _, _ in pairs]
        is_named = any(_CREDENTIAL.search(name) or _CREDENTIAL_FIELD.search(name) for name in names)
        if len(pairs) > 1 and is_named and pairs[0][1]:
            return [(name, _unquoted(value)) for name, _, value in pairs]
    return []


def _percent_decoded(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def _unquoted(value: str) -> str:
    return value[1:-1] if value[:1] + value[-1:] in ('""', "''") else value


def _words_of(name: str) -> str:
    """`AccessKeyId` and `ACCESS_KEY_ID` are both `access key id`."""
    return " ".join(re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*", name)).lower()


def _is_path(value: str) -> bool:
    if re.fullmatch(r"[\w~./-]+\.(json|pem|p12|key|txt|ya?ml)", value):
        return True
    return value.startswith(("/", "~/", "./", "../")) and (is_ordinary(value) or os.path.exists(value))
