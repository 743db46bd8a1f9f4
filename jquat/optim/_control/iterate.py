"""What one step of the iteration hands to the next, and one stage to another."""

from typing import NamedTuple

from jax import Array

from jquat.optim._control.model import Values
from jquat.optim._control.riccati import Factors
from jquat.optim._control.scales import Scales
from jquat.optim._control.transcription import Path


class Iterate(NamedTuple):
    path: Path
    values: Values
    costates: Array  # the multipliers of the dynamics
    multipliers: Array  # of the rows
    slacks: Array  # zero where they start afresh
    gains: Array
    scales: Scales
    is_stale: Array  # whether the scales and the filter start afresh
    filter: Array  # the violations and costs of earlier iterates, which a trial has to beat
    barrier: Array  # μ, as a fraction of one step's cost
    warm_barrier: Array  # the most that a warm start raises it to. Zero after the first step, and in a cold start
    damping: Array  # of the last direction
    least_damping: Array  # for the next
    goal: Array  # the violation at which restoration ends, or zero outside restoration
    jams: Array  # steps in a row that got nowhere
    is_cautious: Array  # whether this is the second try
    nudged_at: Array  # the objective where a nudge last left a stationary point
    steps: Array
    status: Array  # MAX_STEPS while it runs


class Direction(NamedTuple):
    change: Array
    rows: Array  # the changes in these four
    slacks: Array
    multipliers: Array
    costates: Array
    stiffness: Array  # of each row
    factors: Factors
    damping: Array
    is_refitted: Array
    decrement: Array  # Newton's: twice the gain that the model expects
