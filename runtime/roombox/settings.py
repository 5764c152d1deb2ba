"""All that can be tuned in the tracker."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Lengths are in metres, angles in radians, and pixels are those of the 64x48 maps. A sigma is one standard
    deviation, and a support is a number of clear looks from different places.
    """

    # Keyframes.
    keyframe_shift: float = 5.0
    """Pixels of motion after which the network's errors count as new ones."""
    refresh_frames: int = 3
    refresh_seconds: float = 0.2
    """The network runs at least this often, so that surfaces and confidence follow a scene that changes by itself."""
    lines_shift: float = 9.0
    """Pixels of motion between searches for straight lines, which cost as much as the network does."""
    cold_every: int = 8
    """Keyframes between cold solves, while the layout is in doubt."""
    most_keyframes: int = 240
    """In one room's map. Past it, the one that adds least goes."""
    most_places: int = 48
    """Views kept for relocalising in one room."""
    most_rooms: int = 8
    """Earlier rooms that can be found again."""

    # Odometry.
    point_grid: tuple[int, int] = (12, 9)
    """One point is tracked in each cell."""
    fewest_points: int = 8
    window: int = 6
    """Earlier keyframes in the bundle adjustment."""
    point_sigma: float = 0.07
    """Pixels."""
    still_shift: float = 0.03
    """Pixels. Less motion than this is noise, and moves nothing."""
    lost_seconds: float = 0.6
    """How long the last room is looked for before another may begin."""

    # Drift: the sigma that a metre of travel, or a radian of turning, adds.
    host_drift: tuple[float, float] = (0.004, 0.002)
    visual_drift: tuple[float, float] = (0.05, 0.015)
    blind_drift: tuple[float, float] = (0.3, 0.08)
    """Where there are few points to track, or only the picture as a whole is followed."""

    # Measurements. The sigmas of distances are shares of them.
    depth_sigma: float = 0.008
    triangulated_sigma: float = 0.02
    visible_edge_sigma: float = 0.04
    hidden_edge_sigma: float = 0.11
    """Of an edge that the network guessed behind furniture."""
    ceiling_edge_sigma: float = 0.15
    """More for a wall placed by its top, which may be that of a beam or a cupboard."""
    lines_sigma: float = 0.012
    """However many lines agree, furniture is not quite square to the room."""
    gravity_sigma: float = 0.01

    # The map.
    wall_support: float = 1.0
    """For a wall to appear, beyond all evidence against it. It goes again at a third of this."""
    wall_separation: float = 0.3
    """Parallel planes nearer than this are one wall, with its skirting, pillars and pictures."""
    tracking_rotation_sigma: float = 0.05
    """A camera whose rotation is known worse than this is not tracking."""

    # Scale.
    usual_height: float = 1.4
    """Sets the map's unit until something gives metres. It is never reported."""
    room_heights: tuple[float, float] = (1.8, 15.0)
    scale_tolerance: float = 0.14
    """Two sources that differ by a larger share disagree."""
