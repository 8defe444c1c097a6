"""The counter of a widened loop, and which of its lanes lie within the bounds."""

from headrace.ir.nodes import Loop, Node, Op
from headrace.passes.budget.points import Point, at_least


class Sweep:
    """The counter of the innermost open loop, which goes over `last + 1` iterations after `lead` empty ones."""

    def __init__(self, start: Point, loop: Loop, lanes: int, lead: Node, last: Node | None) -> None:
        b = self.b = start.b
        self.lanes, self.lead, self.bits = lanes, lead, lanes.bit_length() - 1
        width = max(last.width, lead.width, self.bits) + 1 if last else 64
        name = next((each.name for each in loop.carried if start.space.is_counter(each) and each.name), "")
        self.step = b.carried(b.const(0, width - self.bits), name)
        b.carry(self.step, b.add(self.step, 1))
        self.left, self.repeat = None, b.true
        if last:
            end = b.add(b.resize(last, width), b.resize(lead, width))
            steps = b.slice(end, self.bits, self.step.width)
            self.repeat = b.invert(b.equals(self.step, steps))
            low = [b.slice(end, 0, self.bits)] if self.bits else []
            self.left = b.concat([*low, b.binary(Op.SUB, steps, self.step)])

    def number(self, lane: int) -> Node:
        b, width = self.b, self.step.width + self.bits + 2
        turns, place = divmod(lane - (self.lead.constant if self.lead.op is Op.CONST else 0), self.lanes)
        high = b.add(b.resize(self.step, max(width, abs(turns).bit_length() + 2 + self.bits) - self.bits), turns)
        made = b.concat([b.const(place, self.bits), high]) if self.bits else high
        return made if self.lead.op is Op.CONST else b.binary(Op.SUB, made, b.resize(self.lead, made.width))

    def has_begun(self, lane: int) -> Node:
        """A lane may lie beyond this iteration's, or before them."""
        b = self.b
        if self.lead.op is Op.CONST:
            return at_least(b, self.step, -((lane - self.lead.constant) // self.lanes))
        return b.any_of([at_least(b, self.step, 1), b.invert(at_least(b, self.lead, lane + 1))])

    def has_not_ended(self, lane: int) -> Node:
        if self.left and lane < self.lanes:  # Only the last iteration has lanes past the end.
            low = self.b.slice(self.left, 0, self.bits) if self.bits else self.b.false
            return self.b.any_of([self.repeat, at_least(self.b, low, lane)])
        return at_least(self.b, self.left, lane) if self.left else self.b.true

    def has(self, lane: int) -> Node:
        return self.b.all_of([self.has_begun(lane), self.has_not_ended(lane)])
