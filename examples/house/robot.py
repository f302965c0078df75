"""Writes robot.glb beside this script: a robot of rigid parts, 1.3 m tall, with the clips "wave" and "walk".

    python3 examples/house/robot.py

Lengths are in metres along Blender's axes. It stands on the origin and faces +Y.
"""

import json
import struct
from math import cos, radians, sin
from pathlib import Path

X, Y, Z = range(3)
PAINTS = {
    "steel": {"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.53, 0.57, 1], "roughnessFactor": 0.45}},
    "enamel": {"pbrMetallicRoughness": {"baseColorFactor": [0.85, 0.25, 0.03, 1], "metallicFactor": 0, "roughnessFactor": 0.3}},
    "glow": {"pbrMetallicRoughness": {"baseColorFactor": [0.1, 0.7, 0.9, 1], "metallicFactor": 0}, "emissiveFactor": [0.1, 0.7, 0.9]},
}

# A box is its paint, its middle measured from its node's pivot, and its size.
MESHES = {
    "body": [("enamel", (0, 0, 0.25), (0.42, 0.28, 0.5)), ("steel", (0, 0, 0.52), (0.1, 0.1, 0.04)), ("steel", (0, 0.15, 0.3), (0.24, 0.02, 0.16))],
    "head": [("steel", (0, 0, 0.11), (0.3, 0.24, 0.22)), ("enamel", (0, 0, 0.26), (0.03, 0.03, 0.08))]
    + [("glow", (x, 0.125, 0.13), (0.06, 0.01, 0.05)) for x in (-0.07, 0.07)],
    "arm": [("steel", (0, 0, -0.09), (0.09, 0.09, 0.27))],
    "forearm": [("steel", (0, 0, -0.09), (0.07, 0.07, 0.2)), ("enamel", (0, 0, -0.23), (0.1, 0.1, 0.08))],
    "leg": [("steel", (0, 0, -0.19), (0.11, 0.11, 0.42)), ("enamel", (0, 0.03, -0.43), (0.14, 0.22, 0.06))],
}

# Each node's parent, mesh, and pivot in its parent's space.
NODES = {"body": (None, "body", (0, 0, 0.46)), "head": ("body", "head", (0, 0, 0.54))}
for side, x in (("left", -1), ("right", 1)):
    NODES[f"{side} arm"] = ("body", "arm", (0.26 * x, 0, 0.43))
    NODES[f"{side} forearm"] = (f"{side} arm", "forearm", (0, 0, -0.22))
    NODES[f"{side} leg"] = ("body", "leg", (0.11 * x, 0, 0))

# Each clip's seconds, and for each node that it turns, the axis and the degrees at even steps.
CLIPS = {
    "wave": (2.0, {"right arm": (Y, [-110, -115, -110]), "right forearm": (Y, [-20, -85, -20, -85, -20]), "head": (Z, [-15, 15, -15])}),
    "walk": (1.0, {name: (X, [25 * way, -25 * way, 25 * way]) for name, way in (("left leg", 1), ("right leg", -1), ("left arm", -1), ("right arm", 1))}),
}

data, accessors, views = bytearray(), [], []


def y_up(vector):
    return [vector[X], vector[Z], -vector[Y]]


def accessor(rows):
    packed = b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows)
    columns = list(zip(*struct.iter_unpack(f"<{len(rows[0])}f", packed)))
    views.append({"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
    data.extend(packed)
    kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[len(columns)]
    extremes = {"min": [min(column) for column in columns], "max": [max(column) for column in columns]}
    accessors.append({"bufferView": len(views) - 1, "componentType": 5126, "type": kind, "count": len(rows), **extremes})
    return len(accessors) - 1


def corners(middle, size):
    """The position and normal at each corner of a box's twelve triangles."""
    for axis in X, Y, Z:
        for way in -1, 1:
            for u, v in (-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1):
                signs = {axis: way, (axis + 1) % 3: u * way, (axis + 2) % 3: v}
                yield y_up([middle[a] + signs[a] * size[a] / 2 for a in (X, Y, Z)]), y_up([way * (a == axis) for a in (X, Y, Z)])


def mesh(name):
    primitives = []
    for number, paint in enumerate(PAINTS):
        found = [corner for own, *box in MESHES[name] if own == paint for corner in corners(*box)]
        if found:
            positions, normals = zip(*found)
            primitives.append({"attributes": {"POSITION": accessor(positions), "NORMAL": accessor(normals)}, "material": number})
    return {"name": name, "primitives": primitives}


def node(name):
    _, own_mesh, pivot = NODES[name]
    children = [number for number, (parent, *_) in enumerate(NODES.values()) if parent == name]
    return {"name": name, "mesh": list(MESHES).index(own_mesh), "translation": y_up(pivot), **({"children": children} if children else {})}


def animation(name):
    (seconds, turns), channels, samplers = CLIPS[name], [], []
    for turned, (axis, degrees) in turns.items():
        times = [[seconds * step / (len(degrees) - 1)] for step in range(len(degrees))]
        halves = [radians(angle) / 2 for angle in degrees]
        keys = [[*y_up([sin(half) * (a == axis) for a in (X, Y, Z)]), cos(half)] for half in halves]
        # With no rate at its keys, a spline eases from each to the next.
        values = [row for key in keys for row in ([0] * 4, key, [0] * 4)]
        channels.append({"sampler": len(samplers), "target": {"node": list(NODES).index(turned), "path": "rotation"}})
        samplers.append({"input": accessor(times), "output": accessor(values), "interpolation": "CUBICSPLINE"})
    return {"name": name, "channels": channels, "samplers": samplers}


text = json.dumps(
    {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [node(name) for name in NODES],
        "meshes": [mesh(name) for name in MESHES],
        "materials": [{"name": name, **paint} for name, paint in PAINTS.items()],
        "animations": [animation(name) for name in CLIPS],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(data)}],
    },
    separators=(",", ":"),
).encode()
text += b" " * (-len(text) % 4)
chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN\0") + data
Path(__file__).with_name("robot.glb").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
