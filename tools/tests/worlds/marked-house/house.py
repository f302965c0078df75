"""Builds a house of four marked rooms on a piece of ground, and exports it as house.glb beside this script.

    blender --background --python tools/tests/worlds/marked-house/house.py

It empties the open scene first. docs/levels.md explains the names.
"""

from collections import namedtuple
from math import radians
from pathlib import Path

import bpy
from mathutils import Matrix, Vector

WALL = 0.3
# The floors stand above the ground, which would otherwise show in the rooms.
FLOOR, SILL, HEAD, CEILING, EAVES, RIDGE = 0.15, 1.1, 2.3, 2.9, 3.1, 5.2

# Outlines run counter-clockwise from above.
OUTSIDE = [(-5, -4), (5, -4), (5, 4), (-5, 4)]
ROOMS = {
    "hall": [(-1, -3.7), (1, -3.7), (1, 3.7), (-4.7, 3.7), (-4.7, 1), (-1, 1)],
    "parlour": [(-4.7, -3.7), (-1.3, -3.7), (-1.3, 0.7), (-4.7, 0.7)],
    "kitchen": [(1.3, -3.7), (4.7, -3.7), (4.7, -0.3), (1.3, -0.3)],
    "bedroom": [(1.3, 0), (4.7, 0), (4.7, 3.7), (1.3, 3.7)],
}

# `at` is on a wall of `room`, and `out` points through that wall.
Opening = namedtuple("Opening", "name room at out width bottom")
OPENINGS = [
    Opening("front-door", "hall", (0, -3.7), (0, -1), 1.2, FLOOR),
    Opening("back-door", "hall", (0, 3.7), (0, 1), 1.0, FLOOR),
    Opening("parlour-door", "hall", (-1, -1.8), (-1, 0), 1.4, FLOOR),
    Opening("kitchen-door", "hall", (1, -1.8), (1, 0), 1.0, FLOOR),
    Opening("bedroom-door", "hall", (1, 2), (1, 0), 1.0, FLOOR),
    Opening("parlour-window", "parlour", (-3, -3.7), (0, -1), 1.6, SILL),
    Opening("kitchen-window", "kitchen", (3, -3.7), (0, -1), 1.6, SILL),
    Opening("bedroom-window", "bedroom", (4.7, 2), (1, 0), 1.4, SILL),
]

COLOURS = {
    "hall": (0.80, 0.70, 0.50),
    "parlour": (0.35, 0.55, 0.40),
    "kitchen": (0.85, 0.80, 0.60),
    "bedroom": (0.40, 0.50, 0.75),
    "plaster": (0.85, 0.82, 0.75),
    "boards": (0.35, 0.20, 0.09),
    "oak": (0.16, 0.08, 0.03),
    "cloth": (0.55, 0.07, 0.06),
    "roof": (0.40, 0.11, 0.06),
    "stone": (0.35, 0.34, 0.32),
    "grass": (0.12, 0.30, 0.06),
    "leaves": (0.04, 0.17, 0.04),
    "tiles": (1, 1, 1),
}


def make_materials():
    for name, colour in COLOURS.items():
        material = bpy.data.materials.new(name)
        material.use_nodes, material.use_backface_culling = True, name != "roof"
        material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*colour, 1)
    image = bpy.data.images.new("tiles", 32, 32)
    shades = [(0.9, 0.88, 0.8, 1), (0.25, 0.3, 0.35, 1)]
    image.pixels = [part for y in range(32) for x in range(32) for part in shades[(x // 16 + y // 16) % 2]]
    tree = bpy.data.materials["tiles"].node_tree
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = image
    tree.links.new(texture.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])


def add(name, data, parent=None, location=(0, 0, 0)):
    thing = bpy.data.objects.new(name, data)
    thing.parent, thing.location = parent, location
    bpy.context.scene.collection.objects.link(thing)
    return thing


def mesh_of(name, faces):
    """A face is a material's name and its corners, counter-clockwise from the front."""
    mesh, vertices = bpy.data.meshes.new(name), {}
    number = lambda corner: vertices.setdefault(tuple(round(part, 4) for part in corner), len(vertices))
    polygons = [[number(corner) for corner in corners] for _, corners in faces]
    mesh.from_pydata(list(vertices), [], polygons)
    for polygon, (material, _) in zip(mesh.polygons, faces):
        if material not in mesh.materials:
            mesh.materials.append(bpy.data.materials[material])
        polygon.material_index = mesh.materials.find(material)
    if "tiles" in mesh.materials:
        for uv, loop in zip(mesh.uv_layers.new().data, mesh.loops):
            uv.uv = mesh.vertices[loop.vertex_index].co.xy
    return mesh


def pairs(items):
    return zip(items, items[1:])


def level(outline, height):
    return [(*point, height) for point in outline]


def upright(start, end, low, high):
    """A face whose front is on the right of the way from start to end."""
    return [(*start, low), (*end, low), (*end, high), (*start, high)]


def jambs(opening, depth):
    """An opening's left and right ends as its room sees them, this far into the wall."""
    out = Vector(opening.out)
    middle, left = Vector(opening.at) + out * depth, Vector((-out.y, out.x)) * opening.width / 2
    return middle + left, middle - left


def walls(outline, heights, material):
    """Faces on the right of an outline, open at the openings, and the outline with a point at each jamb."""
    faces, points = [], []
    gaps = [(opening, jambs(opening, depth)) for opening in OPENINGS for depth in (0, WALL)]
    for start, end in pairs([Vector(point) for point in outline + outline[:1]]):
        on_wall = lambda point: (point - start).length + (end - point).length < (end - start).length + 1e-4
        own = [(opening, ends) for opening, ends in gaps if all(map(on_wall, ends))]
        stops = [start, end] + [point for _, ends in own for point in ends]
        stops.sort(key=lambda point: (point - start).length)
        points += stops[:-1]
        for left, right in pairs(stops):
            sills = [opening.bottom for opening, ends in own if left in ends and right in ends]
            for low, high in pairs(heights):
                if not any(sill <= low < HEAD for sill in sills):
                    faces.append((material, upright(left, right, low, high)))
    return faces, points


def reveal(opening):
    """The faces that line an opening. They belong to its room, and the portal is at their far end."""
    (left, right), (far_left, far_right) = jambs(opening, 0), jambs(opening, WALL)
    outline = [left, right, far_right, far_left]
    faces = [("boards", level(outline, opening.bottom)), ("plaster", level(outline[::-1], HEAD))]
    for low, high in pairs([height for height in (FLOOR, SILL, HEAD) if height >= opening.bottom]):
        faces += [("plaster", upright(*side, low, high)) for side in ((left, far_left), (far_right, right))]
    return faces


def add_room(name, house):
    faces, outline = walls(ROOMS[name][::-1], [FLOOR, SILL, HEAD, CEILING], name)
    faces.append(("tiles" if name == "kitchen" else "boards", level(outline[::-1], FLOOR)))
    faces.append(("plaster", level(outline, CEILING)))
    openings = [opening for opening in OPENINGS if opening.room == name]
    faces += [face for opening in openings for face in reveal(opening)]
    room = add(f"{name}-room", mesh_of(name, faces), house)
    for opening in openings:
        corners = [Vector(corner) for corner in upright(*jambs(opening, WALL), opening.bottom, HEAD)]
        middle = (corners[0] + corners[2]) / 2
        pane = mesh_of(opening.name, [("plaster", [corner - middle for corner in corners])])
        add(f"{opening.name}-portal", pane, room, middle).display_type = "WIRE"

    lamp = bpy.data.lights.new(name, "POINT")
    lamp.color, lamp.use_custom_distance, lamp.cutoff_distance = (0.5, 0.42, 0.3), True, 5
    middle = (Vector(ROOMS[name][0]) + Vector(ROOMS[name][2])) / 2
    add(f"{name}-lamp", lamp, room, (*middle, HEAD))
    return room


def add_house():
    faces, _ = walls(OUTSIDE, [0, FLOOR, SILL, HEAD, EAVES], "plaster")
    for turn in (Matrix.Identity(3), Matrix.Rotation(radians(180), 3, "Z")):
        drip = EAVES - (RIDGE - EAVES) / 10
        slope = [(-5.4, -4.4, drip), (5.4, -4.4, drip), (5.4, 0, RIDGE), (-5.4, 0, RIDGE)]
        gable = [(5, -4, EAVES), (5, 4, EAVES), (5, 0, RIDGE)]
        for material, corners in (("roof", slope), ("plaster", gable)):
            faces.append((material, [turn @ Vector(corner) for corner in corners]))
    return add("house-building", mesh_of("house", faces))


def box(material, width, depth, low, high, x=0):
    outline = [(x + dx * width / 2, dy * depth / 2) for dx, dy in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    sides = [upright(start, end, low, high) for start, end in pairs(outline + outline[:1])]
    return [(material, face) for face in sides + [level(outline, high), level(outline[::-1], low)]]


def furnish(rooms):
    table = box("boards", 1.4, 0.9, 0.7, 0.76) + box("oak", 0.3, 0.3, 0, 0.7)
    bed = box("oak", 2, 1.2, 0, 0.3) + box("cloth", 1.9, 1.1, 0.3, 0.5)
    sofa = box("cloth", 0.8, 2, 0, 0.45) + box("cloth", 0.2, 2, 0.45, 0.95, x=-0.3)
    stool = mesh_of("stool", box("oak", 0.35, 0.35, 0, 0.45))
    for name, mesh, room, x, y in (
        ("table", mesh_of("table", table), "kitchen", 3.2, -1.8),
        ("stool", stool, "kitchen", 3.2, -2.7),
        ("stool", stool, "kitchen", 3.2, -0.9),
        ("bed", mesh_of("bed", bed), "bedroom", 3.6, 0.7),
        ("sofa", mesh_of("sofa", sofa), "parlour", -4.2, -1.5),
        ("chest", mesh_of("chest", box("oak", 0.6, 1.2, 0, 0.6)), "hall", -4.3, 2.4),
    ):
        add(f"{name}-prop", mesh, rooms[room], (x, y, FLOOR))


def add_garden():
    add("ground", mesh_of("ground", [("grass", level([(-20, -20), (20, -20), (20, 20), (-20, 20)], 0))]))
    add("path", mesh_of("path", box("stone", 1.4, 8, 0, 0.08)), location=(0, -8.05, 0))
    crown = [(-1.4, -1.4, 1.5), (1.4, -1.4, 1.5), (1.4, 1.4, 1.5), (-1.4, 1.4, 1.5)]
    leaves = [[start, end, (0, 0, 6)] for start, end in pairs(crown + crown[:1])] + [crown[::-1]]
    tree = mesh_of("tree", box("oak", 0.4, 0.4, 0, 1.5) + [("leaves", face) for face in leaves])
    for x, y in ((-9, -2), (10, 3), (1, 11), (-4, -11)):
        add("tree", tree, location=(x, y, 0))


def add_cameras():
    for name, eye, aim in (
        ("garden", (7, -13, 2.2), (0, -2, 1.8)),
        ("doorstep", (0.2, -6.5, 1.7), (0, 0, 1.4)),
        ("by-the-sofa", (-3.4, -1.6, 1.6), (3, -1.9, 1.1)),
        ("by-the-stove", (4.3, -0.7, 1.7), (1.8, -3.2, 1.1)),
        ("by-the-chest", (-3.6, 2.4, 1.7), (3, 1.8, 1.2)),
    ):
        lens = bpy.data.cameras.new(name)
        lens.lens = 20
        camera = add(name, lens, location=eye)
        camera.rotation_euler = (Vector(aim) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()


def main():
    for things in (bpy.data.objects, bpy.data.meshes, bpy.data.materials):
        bpy.data.batch_remove(things)
    make_materials()
    house = add_house()
    furnish({name: add_room(name, house) for name in ROOMS})
    add_garden()
    add_cameras()
    path = Path(__file__).resolve().with_name("house.glb")
    bpy.ops.export_scene.gltf(filepath=str(path), export_cameras=True, export_lights=True, export_apply=True)


main()
