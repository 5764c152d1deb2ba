"""A scene as flat arrays, the form that the compiled ray caster reads."""

from dataclasses import dataclass

import numpy as np

BOX, CONE, ELLIPSOID = range(3)

# Where each field starts in a primitive's row. AXES holds its own x, y and z in the room; TAPER is a cone's top radius
# over its bottom one; ROUNDING is how far from a box's edges its shading curves. From COLOUR on, a row is a Material.
CENTRE, HALF, AXES, SHAPE, TAPER, ROUNDING, LABEL = 0, 3, 6, 15, 16, 17, 18
COLOUR, SECOND_COLOUR, PATTERN, PERIOD, MOTTLE, GLOSS, GLOW = 19, 22, 25, 26, 28, 29, 30

# The same for a light. FACING is zero for a bare bulb; SOFTNESS is the angle of its penumbra.
POSITION, POWER, FACING, SOFTNESS = 0, 3, 6, 9


@dataclass(frozen=True, eq=False)
class Scene:
    """A furnished room that spans 0 to `size`, with z up."""

    size: np.ndarray
    """(x, y, z) in metres."""
    kind: str
    walls: np.ndarray
    """N x (face, position, low, high), as in outlines.Wall: four, unless part of the box is cut out."""
    primitives: np.ndarray
    """One row each. The first six are the room's faces, numbered as in roombox.geometry.box."""
    occluders: np.ndarray
    """The primitives that are large enough to cast shadows."""
    obstacles: np.ndarray
    """N x (low, high) x 3: the bounds of each piece of furniture."""
    lights: np.ndarray
    ambient: np.ndarray
    """6 x BGR: bounced light on surfaces that face the same way as each face of the room."""
    corner_shade: float
    """How much darker a surface is where it meets another face of the room."""
