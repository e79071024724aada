"""YAML that reads well in a diff and means the same to YAML 1.1 and 1.2."""

import yaml

from ditto.data import Json
from ditto.formats.yaml_reader import scalar


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Json) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        if any(mark in text for mark in "\x85\u2028\u2029"):  # line breaks to YAML 1.1 only
            style = '"'
        elif "\n" in text:
            style = "|"
        elif scalar(text, {}) != text:  # unquoted, the text would be read as a number, a boolean or null
            style = "'"
        else:
            style = None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)


def to_yaml(value: Json) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)
