"""Reading a phone tree from YAML: each group's name, then its subgroups or its phones."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from asr.errors import AsrError, at
from asr.phones.hierarchy import ROOT, Lineage, Tree
from asr.text import nfc, read_lines

MOST_CHARACTERS, MOST_VERTICES, DEEPEST = 200_000, 2000, 32
_EXAMPLE = "write groups as in `nasals: [m, n, ng]`"


def read_tree(path: Path) -> Tree:
    lines: dict[str, int] = {ROOT: 1}

    def refuse(node: yaml.Node, problem: str) -> AsrError:
        return AsrError(at(path, node.start_mark.line + 1, problem))

    def vertex(name: str, node: yaml.Node, above: Lineage) -> Lineage:
        if (name := nfc(name)) in lines:
            raise refuse(node, f"'{name}' is already on line {lines[name]}; give each name once")
        if len(lines) >= MOST_VERTICES or len(above) >= DEEPEST:
            raise refuse(node, f"a tree has at most {MOST_VERTICES} names in {DEEPEST} levels; simplify it")
        lines[name] = node.start_mark.line + 1
        return (*above, name)

    def walk(node: yaml.Node, above: Lineage) -> Iterator[Lineage]:
        if isinstance(node, yaml.ScalarNode):
            yield from (vertex(name.rstrip(",") or name, node, above) for name in node.value.split())
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                if isinstance(item, yaml.SequenceNode):
                    raise refuse(item, f"this group has no name; {_EXAMPLE}")
                yield from walk(item, above)
        else:
            for key, members in node.value:
                if not isinstance(key, yaml.ScalarNode) or not key.value:
                    raise refuse(key, f"a group's name must be plain text; {_EXAMPLE}")
                yield (group := vertex(key.value, key, above))
                yield from walk(members, group)

    top = _compose(path)
    if not isinstance(top, yaml.CollectionNode) or not (paths := list(walk(top, ()))):
        raise AsrError(at(path, None, f"holds no phone tree; {_EXAMPLE}"))
    return Tree.of_paths(paths)


def _compose(path: Path) -> yaml.Node | None:
    """BaseLoader leaves every scalar as text, since a phone may be called `no` or `2`."""
    source = ""
    for _, line in read_lines(path):
        source += f"{line}\n"
        if len(source) > MOST_CHARACTERS:
            raise AsrError(at(path, None, f"has over {MOST_CHARACTERS} characters; is it the right file?"))
    try:
        return yaml.compose(source, yaml.BaseLoader)
    except RecursionError:
        raise AsrError(at(path, None, f"has more than {DEEPEST} levels; simplify it")) from None
    except yaml.YAMLError as error:
        problem, mark = getattr(error, "problem", None) or error, getattr(error, "problem_mark", None)
        remedy = "indent with spaces, and quote phones such as '@' and 'a:'"
        raise AsrError(at(path, mark and mark.line + 1, f"not valid YAML ({problem}); {remedy}")) from None
