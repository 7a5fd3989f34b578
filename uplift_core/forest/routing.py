"""The way of rows through a tree.

A busy node is *swept*: every row is tested, wherever it stands, which the processor does for 32
rows at once. Meanwhile a row's place is one byte, its *slot*. Below those nodes, each row *steps*.
"""

from typing import NamedTuple

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.nodes import Tree, child_of, feature_of, link_goes_right, run_of
from uplift_core.forest.rules import goes_right, in_run, next_run

SLOTS, MAX_MOVES = 256, 2_048
# In steps of one row: what a sweep costs for each row that it passes, and to plan.
SWEEP_COST, PLAN_COST = 1 / 150, 20.0
OPENED_LEVELS = 3.0
SWEPT_ROWS = 4_096
FEATURE, FIRST, LENGTH, SOURCE, TARGET = range(5)


class Sweeps(NamedTuple):
    moves: Ints  # (moves, 5): rows in slot SOURCE whose FEATURE lies in a run go to slot TARGET
    nodes: Ints  # where each slot's rows end up
    reach_leaves: bool


@kernel
def find_leaves(tree: Tree, columns: Ints, rows: Ints) -> Ints:
    """columns: (features, all rows) uint8. rows: uint32, rising."""
    nodes = np.empty(len(rows), np.uint32)
    if len(rows) == 0:
        return nodes
    sweeps = plan_sweeps(tree, (SWEEP_COST * (rows[-1] - rows[0]) + PLAN_COST) / len(rows))
    slots, moving = np.empty(SWEPT_ROWS, np.uint8), np.empty(SWEPT_ROWS, np.uint16)
    done = 0
    while done < len(rows):
        start = rows[done]
        stop = done + np.searchsorted(rows[done : done + SWEPT_ROWS], start + SWEPT_ROWS)
        own, found = rows[done:stop], nodes[done:stop]
        # Rounded up to whole vectors, since a remainder is slow.
        passed = min(((own[-1] - start) | 127) + 1, columns.shape[1] - start)
        _sweep(sweeps.moves, columns, start, slots[:passed])
        for place in range(len(own)):
            found[place] = sweeps.nodes[slots[np.uint32(own[place] - start)]]
        if not sweeps.reach_leaves:
            _step_to_leaves(tree, columns, own, found, moving)
        done = stop
    return nodes


@kernel
def plan_sweeps(tree: Tree, least_traffic: float) -> Sweeps:
    """Level by level, the nodes with `least_traffic` for each run of their rule."""
    moves, nodes = np.empty((MAX_MOVES, 5), np.uint32), np.zeros(SLOTS, np.uint32)
    waiting = np.zeros(2 * SLOTS, np.uint8)
    planned, slots, turn, reach_leaves = 0, 1, 0, True
    while turn < 2 * slots - 1:
        slot, turn = waiting[turn], turn + 1
        node = nodes[slot]
        child = child_of(tree.links[node])
        if child == node:
            continue
        worth = tree.traffic[node] / least_traffic
        # A set of many runs is swept at a loss, since that opens the nodes below it to sweeps.
        affordable = worth * min(worth, OPENED_LEVELS) if slots < SLOTS else 0.0
        added = _add_moves(tree, node, slot, slots, affordable, moves[planned:])
        if added < 0:
            reach_leaves = False
            continue
        nodes[slot], nodes[slots] = child, child + 1
        waiting[2 * slots - 1], waiting[2 * slots] = slot, slots
        planned, slots = planned + added, slots + 1
    return Sweeps(moves[:planned], nodes, reach_leaves)


@inner_kernel
def _add_moves(tree: Tree, node: int, source: int, target: int, most: float, moves: Ints) -> int:
    """One for each run of the node's rule. Their count, or -1 if that would pass `most`."""
    link, count = tree.links[node], 0
    first, length = int(np.int64(run_of(link)[0])), int(np.int64(run_of(link)[1]))
    while length:
        if not count + 1 <= most or count == len(moves):
            return -1
        move, count = moves[count], count + 1
        move[FEATURE], move[FIRST], move[LENGTH] = feature_of(link), first, length
        move[SOURCE], move[TARGET] = source, target
        first, length = next_run(tree.rules[node], first + length) if len(tree.rules) else (0, 0)
    return count


@inner_kernel
def _sweep(moves: Ints, columns: Ints, start: int, slots: Ints) -> None:
    slots.fill(0)
    for number in range(len(moves)):
        move = moves[number]
        column = columns[move[FEATURE]][start : start + len(slots)]
        first, length = np.uint8(move[FIRST]), np.uint8(move[LENGTH])
        source, change = np.uint8(move[SOURCE]), np.uint8(move[SOURCE] ^ move[TARGET])
        for row in range(len(slots)):
            is_moved = (slots[row] == source) & in_run(column[row], first, length)
            slots[row] ^= np.uint8(change * np.uint8(is_moved))


@inner_kernel
def _step_to_leaves(tree: Tree, columns: Ints, rows: Ints, nodes: Ints, moving: Ints) -> None:
    """A level at a time, so that the rows' memory reads overlap, and with no branch to guess."""
    links, rules = tree.links, tree.rules
    count = np.uint64(0)
    for place in range(len(rows)):
        moving[count] = place
        count += np.uint64(child_of(links[nodes[place]]) != nodes[place])
    while count:
        places, count = moving[:count], np.uint64(0)
        for place in places:
            node = nodes[place]
            link = links[node]
            bin_ = columns[feature_of(link), rows[place]]
            right = goes_right(rules[node], bin_) if len(rules) else link_goes_right(link, bin_)
            node = child_of(link) + right
            nodes[place], moving[count] = node, place
            count += np.uint64(child_of(links[node]) != node)
