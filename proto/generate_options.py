"""Turns options.proto into tables, so that no run has to build protobuf's descriptors to read its flags.

generate_options.py FOLDER   writes the C++ there; the build does this
generate_options.py          rewrites the annotations of Python's keywords, which are kept in the repository
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).with_name("options.proto")
KEYWORDS = SOURCE.parent.parent / "plugin/python/onnxfold/_keywords.py"
NOTICE = "Generated from proto/options.proto by proto/generate_options.py."
CPP_TYPES = {"bool": "bool", "int32": "int", "int64": "int64_t", "string": "std::string"}
ENTRY = re.compile(
    r"// == (?P<heading>.*)"
    r"|// (?P<flags>--[\w,-]+)(?: (?P<value>\S+))?: (?P<help>.*)\n"
    r" *(?P<label>optional|repeated) (?P<type>\w+) (?P<name>\w+) = \d+(?: \[default = (?P<default>.*)\])?;"
    r"(?: *// (?P<tags>.*))?"
)


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    repeated: bool
    default: str
    heading: str
    flags: str
    value: str
    help: str
    tags: dict[str, str]

    @property
    def member(self) -> str:
        return self.tags.get("member", self.name)

    @property
    def kind(self) -> str:
        if self.type == "string":
            return "Path" if self.value.endswith(("PATH", "FILE")) else "Text"
        return "Switch" if self.type == "bool" else "Size" if self.value == "SIZE" else "Number"

    @property
    def key_end(self) -> str:
        key = re.match(r"[A-Z]+([=:])", self.value)
        return key[1] if key and self.repeated else ""

    @property
    def word(self) -> str:
        return self.value.partition("|")[2] if self.kind == "Number" else ""

    @property
    def annotation(self) -> str:
        if "python" in self.tags:
            return self.tags["python"]
        if self.key_end:
            return "Mapping[str, str]"
        number = "int | str" if self.word or self.kind == "Size" else "int"
        one = {"Switch": "bool", "Text": "str", "Path": "StrPath"}.get(self.kind, number)
        return f"{one} | Sequence[{one}]" if self.repeated else one


def read_fields() -> list[Field]:
    text = SOURCE.read_text(encoding="utf-8")
    fields = []
    heading = ""
    for entry in (match.groupdict("") for match in ENTRY.finditer(text)):
        if entry["heading"]:
            heading = entry["heading"]
            continue
        tags = dict(tag.partition("=")[::2] for tag in entry.pop("tags").split())
        repeated = entry.pop("label") == "repeated"
        if tags.keys() - {"least", "member", "python", "no_target"}:
            sys.exit(f"{SOURCE}: {entry['name']} has an unknown tag")
        if entry["type"] not in (["string"] if repeated else CPP_TYPES):
            sys.exit(f"{SOURCE}: {entry['name']} must be one of {', '.join(CPP_TYPES)}, or a list of strings")
        fields.append(Field(**(entry | {"heading": heading}), repeated=repeated, tags=tags))
    for name in re.findall(r"^ *(?:optional|repeated) \w+ (\w+)", text, re.MULTILINE):
        if all(field.name != name for field in fields):
            sys.exit(f"{SOURCE}: {name} needs one line above it, as in '// --flag VALUE: Help'")
    return fields


def values_header(fields: list[Field]) -> list[str]:
    lines = [f"// {NOTICE}", "#pragma once", "#include <cstdint>", "#include <string>", "#include <vector>"]
    lines += ["namespace onnxfold {", "struct OptionValues {"]
    for field in fields:
        held = "std::vector<std::string>" if field.repeated else CPP_TYPES[field.type]
        lines.append(f"  {held} {field.member}{{{field.default}}};")
    return [*lines, "  bool operator==(const OptionValues&) const = default;", "};", "}"]


def table_row(field: Field) -> str:
    texts = (field.name, field.flags, field.value, field.help, field.heading, field.key_end, field.word)
    greatest = "INT32_MAX" if field.type == "int32" else "INT64_MAX"
    held = "int64_t" if field.type.startswith("int") else CPP_TYPES[field.type]
    setter = f"{'add' if field.repeated else 'set'}_{field.name}(std::get<{held}>(value))"
    return (
        f"  {{{', '.join(map(json.dumps, texts))}, OptionField::Kind::k{field.kind}, "
        f"{json.dumps(field.repeated)}, {json.dumps('no_target' not in field.tags)}, "
        f"{field.tags.get('least', 0)}, {greatest}, "
        f"[](text::Options& to, const OptionValue& value) {{ to.{setter}; }}}},"
    )


def table(fields: list[Field]) -> list[str]:
    lines = [f"// {NOTICE}", "constexpr OptionField kFields[] = {", *map(table_row, fields), "};"]
    lines.append("void FillMessage(const Options& from, text::Options& to) {")
    for field in fields:
        name, member = field.name, f"from.{field.member}"
        if field.repeated:
            lines.append(f"  for (const auto& item : {member}) to.add_{name}(Plain(item));")
        else:
            lines.append(f"  if (Plain({member}) != to.{name}()) to.set_{name}(Plain({member}));")
    lines += ["}", "template <typename Struct>", "void FillStruct(const text::Options& from, Struct& to) {"]
    for field in fields:
        member, value = f"to.{field.member}", f"from.{field.name}()"
        lines.append(f"  AssignItems({member}, {value});" if field.repeated else f"  {member} = {value};")
    return [*lines, "}"]


def keywords(fields: list[Field]) -> list[str]:
    lines = [
        f'"""{NOTICE}"""',
        "",
        "from collections.abc import Mapping, Sequence",
        "from os import PathLike",
    ]
    lines += ["from typing import Any, TypedDict", "", "StrPath = str | PathLike[str]"]
    lines += ["Shapes = Mapping[str, Sequence[int | str]]", "Values = Mapping[str, Any]"]
    lines += ["Rules = StrPath | Sequence[Any]"]
    lines += ["Dims = Mapping[str, int | tuple[int, int | None] | str]"]
    lines += ["Ranges = Mapping[str, float | tuple[float | None, float | None] | str]", "", ""]
    lines.append("class Keywords(TypedDict, total=False):")
    for field in fields:
        lines += [f"    {field.name}: {field.annotation}", f'    """As {field.flags.partition(",")[0]}."""']
    return lines


def write(path: Path, lines: list[str]) -> None:
    """A file that stays the same keeps its date, so that nothing is compiled again."""
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        write(KEYWORDS, keywords(read_fields()))
    else:
        write(Path(sys.argv[1], "option_values.h"), values_header(read_fields()))
        write(Path(sys.argv[1], "option_table.inc"), table(read_fields()))
