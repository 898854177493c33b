"""What a notebook's code takes from heurlib."""

import ast

import nbformat


def code_cells(path):
    cells = nbformat.read(path, as_version=4).cells
    return [cell for cell in cells if cell.cell_type == "code"]


def heurlib_names(path):
    """As `module:name`, whether imported by name or reached through an imported module."""
    nodes = list(ast.walk(ast.parse("\n".join(cell.source for cell in code_cells(path)))))
    package, modules, names = path.parent.parent, {}, set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "heurlib":
            for alias in node.names:
                place = package.joinpath(*node.module.split("."), alias.name)
                if place.is_dir() or place.with_suffix(".py").exists():
                    modules[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                else:
                    names.add(f"{node.module}:{alias.name}")
    reached = (n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name))
    return names | {f"{modules[n.value.id]}:{n.attr}" for n in reached if n.value.id in modules}
