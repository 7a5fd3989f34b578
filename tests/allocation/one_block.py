from uplift_core.allocation.blocks import GainBlock
from uplift_core.allocation.budget import allocate_blocks


def allocate(gain, cost, tiebreak, limits):
    return allocate_blocks([GainBlock(gain, cost, tiebreak).contiguous()], limits)
