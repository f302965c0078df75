"""Builds a house of two storeys from a kit of pieces, and exports it as house.glb beside this script.

    blender --background --python examples/house/house.py

It empties the open scene first. Each piece is one mesh with many linked duplicates. Nothing says which piece belongs to
which room: there is only a `-portal` in each opening. docs/levels.md explains the names.
"""

from math import cos, hypot, radians, sin, tau
from pathlib import Path
from random import Random

import bpy
from mathutils import Matrix, Vector

# A piece is 2 m wide and a storey high. A wall's middle is on the grid, and its outside faces -Y.
STOREY, HALF_WALL = 3.0, 0.15
DOWNSTAIRS, UPSTAIRS, EAVES, RIDGE = 0.3, 3.3, 6.3, 9.3
# Half the width, the bottom and the top.
DOORWAY, WINDOW = (0.55, 0, 2.2), (0.55, 0.95, 2.25)

# Where a run of walls starts, its heading in degrees, and a letter for each piece: # wall, o window, or a doorway.
OUTER_WALLS = {
    DOWNSTAIRS: [((-5, -4), 0, "ooFoo"), ((5, -4), 90, "o#o#"), ((5, 4), 180, "B##o#"), ((-5, 4), 270, "o##o")],
    UPSTAIRS: [((-5, -4), 0, "ooooo"), ((5, -4), 90, "#oo#"), ((5, 4), 180, "o#o#o"), ((-5, 4), 270, "o##o")],
}
INNER_WALLS = {
    DOWNSTAIRS: [((-1, -4), 90, "#P##"), ((1, -4), 90, "#K"), ((1, 0), 0, "##")],
    UPSTAIRS: [((-1, -4), 90, "##R#"), ((-1, 0), 0, "#S#")],
}
# A doorway's name, and how many degrees its door stands open, if it has one.
DOORWAYS = {
    "F": ("front", 100), "B": ("back", 0), "P": ("parlour", None),
    "K": ("kitchen", -100), "R": ("bedroom", 75), "S": ("study", 0),
}  # fmt: skip
STAIRWELL = [(0, 3), (2, 3)]
# A point in each room, which names it, and over which its lamp hangs.
ROOMS = {
    "hall": (0, -1.5, DOWNSTAIRS), "parlour": (-3, -1, DOWNSTAIRS), "kitchen": (3.2, -2, DOWNSTAIRS),
    "landing": (2, 1.2, UPSTAIRS), "bedroom": (-3, -0.5, UPSTAIRS), "study": (2, -2, UPSTAIRS),
}  # fmt: skip


# Materials


def blocks(columns, rows, stagger, joint, variety):
    """A pattern of blocks, each of its own shade, with dark joints between."""

    def shade(u, v):
        row, up = divmod(v * rows, 1)
        column, along = divmod((u * columns + row * stagger) % columns, 1)
        if along < joint * columns or up < joint * rows:
            return 0.62
        return 1 - variety * Random(column * 31 + row).random()

    return shade


def speckle(grain, variety):
    return lambda u, v: 1 - variety * Random(int(u * grain) * 997 + int(v * grain)).random()


# An sRGB colour, and the pattern that shades it over 2 m, if any.
MATERIALS = {
    "stone": ("b9ae9a", blocks(4, 8, 0.5, 0.008, 0.22)), "boards": ("b98a58", blocks(1, 8, 0.375, 0.004, 0.2)),
    "tiles": ("c98a68", blocks(8, 8, 0, 0.004, 0.16)), "roof": ("b45a3e", blocks(8, 8, 0.5, 0.008, 0.25)),
    "grass": ("78a04c", speckle(32, 0.09)), "plaster": ("f0e6d2", None), "oak": ("65452c", None),
    "pine": ("b08656", None), "paint": ("41756f", None), "cloth": ("a83f38", None), "linen": ("f2ece0", None),
    "wool": ("46608f", None), "iron": ("38383c", None), "leaves": ("4f8340", None), "petals": ("e0607a", None),
    "glass": ("cfe6f0", None), "flame": ("ffd9a0", None),
}  # fmt: skip


def make_material(name, colour, pattern, size=256):
    material = bpy.data.materials.new(name)
    material.use_nodes, material.use_backface_culling = True, True
    tree, srgb = material.node_tree, [part / 255 for part in bytes.fromhex(colour)]
    inputs, linear = tree.nodes["Principled BSDF"].inputs, (*(part**2.2 for part in srgb), 1)
    inputs["Base Color"].default_value, inputs["Roughness"].default_value = linear, 0.8
    if name == "glass":
        inputs["Alpha"].default_value, material.blend_method = 0.12, "BLEND"
    if name == "flame":
        inputs["Emission Color" if "Emission Color" in inputs else "Emission"].default_value = linear
        inputs["Emission Strength"].default_value = 1
    if pattern:
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = bpy.data.images.new(name, size, size)
        shades = (pattern((x + 0.5) / size, (y + 0.5) / size) for y in range(size) for x in range(size))
        texture.image.pixels = [part for shade in shades for part in (*(shade * part for part in srgb), 1)]
        tree.links.new(texture.outputs["Color"], inputs["Base Color"])


# Shapes. Each is a list of faces, and a face is a material's name and its corners, counter-clockwise from the front.


def loft(material, rings):
    """A solid through some rings of corners, which run counter-clockwise as seen from the last."""
    faces = [rings[0][::-1], rings[-1]]
    for low, high in zip(rings, rings[1:]):
        faces += [[low[i - 1], low[i], high[i], high[i - 1]] for i in range(len(low))]
    return [(material, face) for face in faces]


def box(material, xs, ys, zs, front=None):
    """`front` is the material of the face towards -Y."""
    (left, right), (near, far) = sorted(xs), sorted(ys)
    faces = loft(material, [[(left, near, z), (right, near, z), (right, far, z), (left, far, z)] for z in zs])
    return [(front if front and all(y == near for _, y, _ in face) else own, face) for own, face in faces]


def lathe(material, profile, sides=12, at=(0, 0)):
    """`profile` has a radius and a height for each ring."""
    turns = [tau * (side + 0.5) / sides for side in range(sides)]
    return loft(material, [[(at[0] + r * cos(t), at[1] + r * sin(t), z) for t in turns] for r, z in profile])


def prism(material, outline, xs):
    """`outline` has a y and a z for each corner, counter-clockwise as seen from +X."""
    return loft(material, [[(x, y, z) for y, z in outline] for x in xs])


def both(half):
    return -half, half


def legs(material, x, y, height, side=0.07):
    places = [(a, b) for a in both(x) for b in both(y)]
    return [f for a, b in places for f in box(material, (a - side / 2, a + side / 2), (b - side / 2, b + side / 2), (0, height))]


def mesh_of(name, faces):
    mesh, vertices = bpy.data.meshes.new(name), {}
    number = lambda corner: vertices.setdefault(tuple(round(part, 4) for part in corner), len(vertices))
    polygons = [[number(corner) for corner in corners] for _, corners in faces]
    mesh.from_pydata(list(vertices), [], polygons)
    uvs = mesh.uv_layers.new().data
    for polygon, (material, _) in zip(mesh.polygons, faces):
        if material not in mesh.materials:
            mesh.materials.append(bpy.data.materials[material])
        polygon.material_index = mesh.materials.find(material)
        # A texture lies level on each face, and spans 2 m.
        across = Vector((0, 0, 1)).cross(polygon.normal)
        across = across.normalized() if across.length > 0.01 else Vector((1, 0, 0))
        for loop in polygon.loop_indices:
            corner = mesh.vertices[mesh.loops[loop].vertex_index].co
            uvs[loop].uv = corner.dot(across) / 2, corner.dot(polygon.normal.cross(across)) / 2
    return mesh


def add(name, data, location=(0, 0, 0), heading=0, parent=None):
    thing = bpy.data.objects.new(name, data)
    thing.parent, thing.location, thing.rotation_euler.z = parent, location, radians(heading)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def add_lamp(name, location, watts, colour=(1, 0.8, 0.58)):
    lamp = bpy.data.lights.new(name, "POINT")
    lamp.energy, lamp.color, lamp.use_custom_distance, lamp.cutoff_distance = watts, colour, True, 9
    add(name, lamp, location)


# The kit


def wall(outside, opening=None):
    """Plaster with timbers on the inside, and on the outside unless that is stone."""
    side, bottom, top = opening or (0, 0, 0)
    panels = [((-1, -side), (0, STOREY)), ((side, 1), (0, STOREY)), (both(side), (0, bottom)), (both(side), (top, STOREY))]
    panels = [(xs, zs) for xs, zs in panels if zs[0] < zs[1]] if opening else [(both(1), (0, STOREY))]
    faces = [face for xs, zs in panels for face in box("plaster", xs, both(HALF_WALL), zs, outside)]
    depth = (0 if outside == "stone" else -HALF_WALL - 0.03, HALF_WALL + 0.03)
    skirtings = [(-0.92, -side - 0.08), (side + 0.08, 0.92)] if opening == DOORWAY else [both(0.92)]
    timbers = [((-1, -0.92), (0, STOREY)), ((0.92, 1), (0, STOREY)), (both(0.92), (2.62, STOREY))]
    faces += [face for xs, zs in timbers + [(xs, (0, 0.14)) for xs in skirtings] for face in box("oak", xs, depth, zs)]
    if opening:
        inner, depth = side - 0.02, both(HALF_WALL + 0.04)
        for xs in ((-side - 0.08, -inner), (inner, side + 0.08)):
            faces += box("oak", xs, depth, (bottom + 0.02, top - 0.02))
        faces += box("oak", both(side + 0.14), depth, (top - 0.02, top + 0.12))
        faces += box("oak", both(side + 0.14), both(HALF_WALL + 0.08), (bottom - 0.06, bottom + 0.02))
    return faces


def window():
    side, bottom, top = WINDOW
    faces = box("linen", both(0.02), both(0.025), (bottom, top)) + box("linen", both(side), both(0.02), (1.73, 1.77))
    pane = [(-side, 0, bottom), (side, 0, bottom), (side, 0, top), (-side, 0, top)]
    faces += [("glass", pane), ("glass", pane[::-1])]
    for sign in both(1):
        faces += box("paint", (sign * 0.65, sign * 0.9), (-0.2, -HALF_WALL), (bottom + 0.04, top - 0.04))
    faces += box("pine", both(0.5), (-0.38, -HALF_WALL), (bottom - 0.26, bottom - 0.08))
    for step in range(5):
        bush = [(0.06, bottom - 0.08), (0.11, bottom), (0.04, bottom + 0.07)]
        faces += lathe("leaves" if step % 2 else "petals", bush, 5, (0.19 * step - 0.38, -0.3))
    return faces


def door():
    """Its origin is its hinge."""
    faces = box("paint", (0, 1.06), both(0.025), (0.02, 2.18)) + box("iron", (0.92, 0.96), both(0.07), (1, 1.14))
    return faces + [face for z in (0.4, 1.75) for face in box("iron", (0.01, 0.6), both(0.03), (z, z + 0.05))]


def floor(material):
    joists = [face for y in both(0.5) for face in box("oak", both(1), (y - 0.06, y + 0.06), (-0.32, -0.2))]
    return box(material, both(1), both(1), (-0.1, 0)) + box("plaster", both(1), both(1), (-0.2, -0.1)) + joists


def stairs():
    steps = [((0.25 * step, 0.25 * step + 0.25), 0.25 * step + 0.25) for step in range(12)]
    faces = [face for xs, z in steps for face in box("oak", xs, both(0.55), (0, z - 0.05))]
    return faces + [face for xs, z in steps for face in box("pine", (xs[0] - 0.03, xs[1]), (-0.58, 0.55), (z - 0.05, z))]


def railing(material):
    bars = [face for step in range(8) for face in lathe(material, [(0.03, -0.2), (0.03, 0.88)], 4, (step / 4 - 0.875, 0))]
    return bars + box(material, both(1), both(0.04), (0.88, 0.95))


def lantern():
    """Its origin is its flame."""
    faces = lathe("flame", [(0.07, -0.11), (0.1, 0.11)], 6) + lathe("iron", [(0.04, -0.15), (0.09, -0.11)], 6)
    return faces + lathe("iron", [(0.14, 0.11), (0.012, 0.2), (0.012, 0.75)], 6)


def add_walls(runs, height, outside):
    openings = {"#": ("wall", None), "o": ("window-wall", WINDOW), **dict.fromkeys(DOORWAYS, ("door-wall", DOORWAY))}
    for (x, y), heading, letters in runs:
        for step, letter in enumerate(letters):
            place = Vector((x, y, height)) + Matrix.Rotation(radians(heading), 3, "Z") @ Vector((2 * step + 1, 0, 0))
            kind, opening = openings[letter]
            piece = add(f"{outside}-{kind}", kit(f"{outside}-{kind}", wall, outside, opening), place, heading)
            if not opening:
                continue
            name, angle = DOORWAYS.get(letter, ("window", None))
            side, bottom, top = opening
            face = [("glass", [(-side, 0, bottom), (side, 0, bottom), (side, 0, top), (-side, 0, top)])]
            add(f"{name}-portal", kit(f"{kind}-portal", list, face), parent=piece).display_type = "WIRE"
            if opening == WINDOW:
                add("window", kit("window", window), parent=piece)
            elif angle is not None:
                add(f"{name}-door", kit("door", door), (-0.53, -0.17 if angle < 0 else 0.17, 0), angle, piece)


def kit(name, shape, *arguments):
    """The one mesh of a piece. It is made the first time."""
    return bpy.data.meshes.get(name) or mesh_of(name, shape(*arguments))


def add_house():
    for height, outside in ((DOWNSTAIRS, "stone"), (UPSTAIRS, "plaster")):
        add_walls(OUTER_WALLS[height], height, outside)
        add_walls(INNER_WALLS[height], height, "plaster")
        for x, y in [(x, y) for x in both(5) for y in both(4)]:
            add("post", kit("post", box, "oak", both(0.21), both(0.21), (0, STOREY)), (x, y, height))
    for x, y, z in [(x, y, z) for z in (DOWNSTAIRS, UPSTAIRS, EAVES) for x in range(-4, 5, 2) for y in range(-3, 4, 2)]:
        material = "tiles" if z == DOWNSTAIRS and x > 1 and y < 0 else "boards"
        if z != UPSTAIRS or (x, y) not in STAIRWELL:
            add(f"{material}-floor", kit(f"{material}-floor", floor, material), (x, y, z))
    add("stairs", kit("stairs", stairs), (0, 3.3, DOWNSTAIRS))
    well = [("glass", [(-1, 2, 0), (3, 2, 0), (3, 4, 0), (-1, 4, 0)])]
    add("stairs-portal", mesh_of("stairs-portal", well), (0, 0, UPSTAIRS - 0.05)).display_type = "WIRE"
    for x, _ in STAIRWELL:
        add("railing", kit("railing", railing, "oak"), (x, 1.95, UPSTAIRS))

    add("plinth", mesh_of("plinth", box("stone", both(5.25), both(4.25), (-0.2, DOWNSTAIRS - 0.02))))
    drip = EAVES - 0.45
    slope = prism("roof", [(-4.75, drip), (0, RIDGE), (0, RIDGE + 0.2), (-4.75, drip + 0.2)], both(5.6))
    gable = prism("plaster", [(-4.15, EAVES), (4.15, EAVES), (0, RIDGE + 0.05)], (4.85, 5.15))
    gable += box("oak", (5.1, 5.18), both(0.08), (EAVES, RIDGE)) + box("oak", (5.1, 5.19), both(2.4), (7.4, 7.56))
    for heading in (0, 180):
        add("roof", kit("roof", list, slope), heading=heading)
        add("gable", kit("gable", list, gable), heading=heading)
    chimney = box("stone", (-5.8, -5.1), both(0.7), (-0.2, 10.2)) + box("stone", (-5.9, -5), both(0.8), (10.2, 10.4))
    add("chimney", mesh_of("chimney", chimney))


def furnish():
    table = box("pine", both(0.75), both(0.45), (0.72, 0.78)) + legs("oak", 0.65, 0.35, 0.72)
    table += lathe("wool", [(0.06, 0.78), (0.1, 0.88), (0.04, 1), (0.06, 1.05)], at=(0.2, 0))
    stool = lathe("pine", [(0.2, 0.42), (0.2, 0.47)]) + legs("oak", 0.11, 0.11, 0.42, 0.04)
    sofa = box("cloth", both(0.9), (-0.4, 0.25), (0.1, 0.45)) + box("cloth", both(0.9), (0.25, 0.45), (0.1, 0.95))
    sofa += legs("oak", 0.9, 0.35, 0.1) + [f for s in both(1) for f in box("cloth", (s * 0.9, s * 1.08), both(0.45), (0.1, 0.65))]
    bed = box("oak", both(0.8), both(1), (0, 0.3)) + box("oak", both(0.8), (1, 1.08), (0, 1.1))
    bed += box("linen", both(0.74), (-0.94, 1), (0.3, 0.5)) + box("wool", both(0.77), (-0.97, 0.4), (0.3, 0.54))
    bed += [face for s in both(1) for face in box("linen", (s * 0.06, s * 0.64), (0.55, 0.95), (0.5, 0.62))]
    hearth = box("stone", both(0.8), (-0.3, 0.25), (0.85, 2.8)) + box("oak", both(0.9), (-0.4, 0.25), (1.1, 1.2))
    hearth += [face for s in both(1) for face in box("stone", (s * 0.5, s * 0.8), (-0.3, 0.25), (0, 0.85))]
    hearth += box("iron", both(0.5), (0.15, 0.25), (0, 0.85)) + box("iron", both(0.9), (-0.55, 0.25), (0, 0.03))
    hearth += [f for x, z in ((-0.16, 0.3), (0, 0.45), (0.17, 0.26)) for f in lathe("flame", [(0.06, 0.03), (0.1, 0.12), (0.01, z)], 5, (x, 0))]
    stove = box("iron", both(0.5), both(0.3), (0.12, 0.85)) + legs("iron", 0.42, 0.22, 0.12)
    stove += lathe("iron", [(0.07, 0.85), (0.07, 2.8)], at=(0.3, 0.1)) + box("flame", (-0.35, -0.05), (-0.31, -0.3), (0.3, 0.42))
    shelves = [face for x in both(0.7) for face in box("oak", (x - 0.03, x + 0.03), both(0.17), (0, 1.9))]
    for row in range(5):
        z, pick = 0.08 + 0.43 * row, Random(row)
        shelves += box("oak", both(0.67), both(0.16), (z - 0.03, z))
        for x in [0.09 * step - 0.64 for step in range(pick.randint(8, 14) if row < 4 else 0)]:
            cover = pick.choice(["cloth", "wool", "paint", "pine"])
            shelves += box(cover, (x, x + 0.08), (-0.1, 0.14), (z, z + pick.uniform(0.22, 0.33)))
    shapes = {
        "table": table, "stool": stool, "sofa": sofa, "bed": bed, "hearth": hearth, "stove": stove, "shelves": shelves,
        "rug": box("linen", both(1.1), both(0.8), (0, 0.01)) + box("wool", both(1), both(0.7), (0, 0.015)),
        "chest": box("pine", both(0.5), both(0.28), (0, 0.45)) + box("oak", both(0.52), both(0.3), (0.45, 0.55)),
        "barrel": lathe("pine", [(0.27, 0), (0.34, 0.3), (0.34, 0.55), (0.27, 0.85)]),
    }  # fmt: skip
    downstairs = [
        ("table", 3.4, -2.3, 0), ("stool", 3, -3.05, 0), ("stool", 3.8, -3.05, 20), ("stool", 4.45, -2.3, 40),
        ("stove", 3.9, -0.5, 0), ("barrel", 1.6, -3.4, 0), ("hearth", -4.6, 0, 90), ("sofa", -2.6, 1.5, -20),
        ("rug", -3.1, 0, 90), ("shelves", -4, 3.65, 0), ("table", -3, -3.1, 0), ("stool", -3.2, -2.4, 0),
        ("chest", 2, 0.5, 180), ("barrel", 4.4, 0.6, 0),
    ]  # fmt: skip
    upstairs = [
        ("bed", -3.75, 0, 90), ("chest", -3, -3.5, 180), ("rug", -3, -2, 0), ("shelves", -2, 3.65, 0),
        ("table", 2, -3.2, 0), ("stool", 2, -2.5, 0), ("shelves", 4, -0.35, 0), ("shelves", 0, -0.35, 0),
    ]  # fmt: skip
    for height, things in ((DOWNSTAIRS, downstairs), (UPSTAIRS, upstairs)):
        for name, x, y, heading in things:
            add(name, kit(name, list, shapes[name]), (x, y, height), heading)


def add_rooms_and_lamps():
    for name, point in ROOMS.items():
        add(f"{name}-room", None, Vector(point) + Vector((0, 0, 1)))
    for name, (x, y, z) in {**ROOMS, "stairs": (3.4, 1.4, DOWNSTAIRS), "porch": (1, -4.5, 0.5)}.items():
        add("lantern", kit("lantern", lantern), (x, y, z + 2.1))
        add_lamp(f"{name}-lamp", (x, y, z + 2.1), {"porch": 10, "hall": 45}.get(name, 80))
    add("bracket", mesh_of("bracket", box("iron", both(0.015), (-0.4, 0), (0, 0.03))), (1, -4.15, 3.33))
    add_lamp("fire", (-4.4, 0, DOWNSTAIRS + 0.45), 25, (1, 0.5, 0.2))
    sun = bpy.data.lights.new("sun", "SUN")
    sun.energy, sun.color = 3, (1, 0.94, 0.84)
    add("sun", sun, (0, 0, 15)).rotation_euler = radians(55), 0, radians(-25)


def add_garden():
    add("ground", mesh_of("ground", [("grass", [(150 * cos(tau * i / 24), 150 * sin(tau * i / 24), 0) for i in range(24)])]))
    add("path", mesh_of("path", box("stone", both(0.8), (-16, -4.25), (-0.1, 0.03))))
    for heading in (0, 180):
        add("step", kit("step", box, "stone", both(0.9), both(0.3), (0, 0.16)), (4, 4.5, 0) if heading else (0, -4.5, 0))
    for x in (-8, -6, -4, -2, 2, 4, 6, 8):
        add("fence", kit("fence", railing, "linen"), (x, -9, 0))
    crown = [(0.7, 1.9), (1.8, 2.7), (2.1, 3.8), (1.5, 5), (0.4, 5.7)]
    tree, pick = lathe("oak", [(0.3, 0), (0.18, 2.2)], 7) + lathe("leaves", crown, 7), Random(1)
    wood = [(pick.uniform(-45, 45), pick.uniform(-45, 45)) for _ in range(70)]
    for x, y in [(-9.5, -3), (10, 4), (2, 11), (-8, 8)] + [at for at in wood if hypot(*at) > 24]:
        add("tree", kit("tree", list, tree), (x, y, 0), pick.uniform(0, 360)).scale = [pick.uniform(0.9, 1.5)] * 3
    for x, y in ((-4.4, -5), (-2.6, -5.1), (2.8, -5.1), (4.3, -5), (6, -1)):
        bush = kit("bush", lathe, "leaves", [(0.4, 0), (0.62, 0.35), (0.5, 0.7), (0.15, 0.9)], 7)
        add("bush", bush, (x, y, 0), pick.uniform(0, 360))
    add("spawn", None, (0, -12, 0.03))["greeting"] = "Come in"


def add_cameras():
    for name, eye, aim in (
        ("garden", (9, -15, 2.2), (0, -2, 3.8)),
        ("doorstep", (0.2, -7, 1.8), (0, 0, 1.6)),
        ("by-the-sofa", (-1.6, -2.6, 1.8), (-4, 1, 1.3)),
        ("by-the-stove", (4.5, -1.1, 1.9), (1.2, -2.4, 1.3)),
        ("on-the-stairs", (4.3, 3.2, 4.9), (-1, 1.6, 3.9)),
        ("bedside", (-1.6, -3.2, 4.9), (-3.4, 1, 4.3)),
    ):
        lens = bpy.data.cameras.new(name)
        lens.lens = 20
        add(name, lens, eye).rotation_euler = (Vector(aim) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()


def main():
    for things in (bpy.data.objects, bpy.data.meshes, bpy.data.materials):
        bpy.data.batch_remove(things)
    for name, (colour, pattern) in MATERIALS.items():
        make_material(name, colour, pattern)
    add_house()
    furnish()
    add_rooms_and_lamps()
    add_garden()
    add_cameras()
    path = str(Path(__file__).resolve().with_name("house.glb"))
    bpy.ops.export_scene.gltf(filepath=path, export_cameras=True, export_lights=True, export_extras=True)


main()
