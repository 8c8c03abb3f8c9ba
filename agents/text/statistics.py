"""How far a share that was counted can be trusted."""

import math

Z_95, Z_90_ONE_SIDED = 1.96, 1.28


def wilson(count: int, total: int, z: float = Z_95) -> tuple[float, float]:
    centre = (count + z * z / 2) / (total + z * z)
    margin = z * math.sqrt(count * (total - count) / (total or 1) + z * z / 4) / (total + z * z)
    return max(centre - margin, 0), min(centre + margin, 1)
