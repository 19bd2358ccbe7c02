"""A stored graph in world coordinates, for graph tools (GraphML) and level editors (Wavefront OBJ)."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa

from playfield import Registry, UsageError
from playfield.inputs.saving import replacing

SUFFIXES = (".graphml", ".obj")
_GRAPHS = (("waypoints", "transitions"), ("regions", "traffic"))  # nodes, whose first column is their id, and edges
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graph(registry: Registry, run: str, table: str, where: Mapping[str, str], path: Path) -> None:
    suffix = path.suffix.lower()
    if not (names := next((graph for graph in _GRAPHS if table in graph), None)):
        raise UsageError(f"Only waypoints, transitions, regions and traffic can be written as {suffix}.")
    nodes, edges = (registry.table(run, name, **where) for name in names)
    if len(maps := sorted(set(nodes["map"].to_pylist()))) > 1:
        raise UsageError(f"The run has several maps. Choose one with --where map=NAME: {', '.join(maps)}.")
    with replacing(path) as stream:
        stream.write(_obj(nodes, edges) if suffix == ".obj" else _graphml(nodes, edges))


def _obj(nodes: pa.Table, edges: pa.Table) -> bytes:
    """A vertex for each node, and a group of points and outgoing lines for each region."""
    vertex = {node: number for number, node in enumerate(nodes[0].to_pylist(), 1)}
    region_of = dict(zip(vertex, nodes["region"].to_pylist(), strict=True))
    lines = ["# Playfield: world coordinates, z up", *(f"v {n['x']} {n['y']} {n['z']}" for n in nodes.to_pylist())]
    for region in sorted(set(region_of.values())):
        lines += [f"g region_{region}", "p " + " ".join(str(vertex[n]) for n in vertex if region_of[n] == region)]
        lines += [
            f"l {vertex[e['source']]} {vertex[e['target']]}"
            for e in edges.to_pylist()
            if region_of[e["source"]] == region
        ]
    return "".join(f"{line}\n" for line in lines).encode()


def _graphml(nodes: pa.Table, edges: pa.Table) -> bytes:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = ElementTree.Element("graph", edgedefault="directed")
    for kind, table, ends in (
        ("node", nodes, {"id": nodes.column_names[0]}),
        ("edge", edges, {"source": "source", "target": "target"}),
    ):
        columns = [column for column in table.schema if column.name not in ("source", "target")]
        for column in columns:
            declared = {
                "id": f"{kind}_{column.name}",
                "for": kind,
                "attr.name": column.name,
                "attr.type": _type(column.type),
            }
            ElementTree.SubElement(root, "key", declared)
        for row in table.to_pylist():
            element = ElementTree.SubElement(graph, kind, {name: str(row[column]) for name, column in ends.items()})
            for name in (column.name for column in columns if row[column.name] is not None):
                value = ElementTree.SubElement(element, "data", key=f"{kind}_{name}")
                value.text = _NOT_XML.sub("\ufffd", str(row[name]))
    root.append(graph)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _type(kind: Any) -> str:
    return "long" if pa.types.is_integer(kind) else "double" if pa.types.is_floating(kind) else "string"
