"""Chemical reactors, populations and medicine."""

from math import inf

from benchmarks.published.algebra import Math, Scalar, Vector, squared_norm
from benchmarks.published.problem import FREE, Problem, least_time


def catalyst_mixing() -> Problem:
    """Blend two catalysts along a tube for the most product of A ⇌ B → C. It has a singular arc. COPS 3.0."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (a, b), (blend,) = x, u
        return [blend * (10 * b - a), blend * (a - 10 * b) - (1 - blend) * b]

    return Problem(
        dynamics=dynamics,
        start=[1, 0],
        duration=1,
        final_cost=lambda xp, duration, x: sum(x) - 1,
        input_bounds=(0, 1),
        input_guess=[0],
    )


def batch_reactor() -> Problem:
    """Choose the temperature, in kelvin, that yields the most B in A → B → C. Ray, Advanced Process Control."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (a, b), (temperature,) = x, u
        forming = 4000 * xp.exp(-2500 / temperature) * a**2
        return [-forming, forming - 620000 * xp.exp(-5000 / temperature) * b]

    return Problem(
        dynamics=dynamics,
        start=[1, 0],
        duration=1,
        final_cost=lambda xp, duration, x: -x[1],
        input_bounds=(298, 398),
        input_guess=[348],
    )


def stirred_tank() -> Problem:
    """Cool an exothermic reaction to its steady state. It has two minima. Luus, Iterative Dynamic Programming."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (temperature, concentration), (coolant,) = x, u  # as departures from the steady state
        reaction = (concentration + 0.5) * xp.exp(25 * temperature / (temperature + 2))
        return [reaction - (2 + coolant) * (temperature + 0.25), 0.5 - concentration - reaction]

    return Problem(
        dynamics=dynamics,
        start=[0.09, 0.09],
        duration=0.78,
        running_cost=lambda xp, t, x, u: squared_norm(x) + 0.1 * u[0] ** 2,
        input_guess=[1],
    )


def bioreactor() -> Problem:
    """Feed a culture so that it secretes the most protein. After Park and Ramirez 1988."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (secreted, protein, cells, glucose, volume), (feed,) = x, u
        growth = 21.87 * glucose / ((glucose + 0.4) * (glucose + 62.5))
        dilution = feed / volume
        return [
            4.75 * growth / (0.12 + growth) * (protein - secreted) - dilution * secreted,
            glucose * xp.exp(-5 * glucose) / (0.1 + glucose) * cells - dilution * protein,
            (growth - dilution) * cells,
            -7.3 * growth * cells + dilution * (20 - glucose),
            feed,
        ]

    def most_secreted(xp: Math, duration: Scalar, x: Vector) -> Scalar:
        secreted, *_, volume = x
        return -secreted * volume

    return Problem(
        dynamics=dynamics,
        start=[0, 0, 1, 5, 1],
        duration=15,
        horizon=150,
        final_cost=most_secreted,
        input_bounds=(0, 2),
        state_bounds=([-inf, -inf, 0, 0, 0.5], inf),
        input_guess=[0.5],
    )


def dielectrophoresis() -> Problem:
    """Move a particle in least time by the field that polarises it. After Chang, Petit and Rouchon 2006."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_position, dipole), (voltage,) = x, u
        return [dipole * voltage - 0.75 * voltage**2, voltage - dipole]

    return Problem(
        dynamics=dynamics,
        start=[1, 0],
        duration=5,
        min_duration=0,
        final_cost=least_time,
        goal=[2, FREE],
        input_bounds=(-1, 1),
        input_guess=[0.1],
        state_guess=lambda fraction: [1, 1],
    )


def fishing() -> Problem:
    """Steady the Lotka-Volterra cycle by fishing. It has a singular arc. The relaxed problem in mintOC."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (prey, predators), (catch,) = x, u
        return [prey * (1 - predators - 0.4 * catch), predators * (prey - 1 - 0.2 * catch)]

    return Problem(
        dynamics=dynamics,
        start=[0.5, 0.7],
        duration=12,
        running_cost=lambda xp, t, x, u: squared_norm([population - 1 for population in x]),
        input_bounds=(0, 1),
        input_guess=[0],
    )


def tumour() -> Problem:
    """Shrink a tumour with a limited supply of a drug that starves it of blood. Ledzewicz and Schättler, in GPOPS."""
    untreated = ((5.85 - 0.02) / 0.00873) ** 1.5  # where both volumes settle without the drug

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (volume, capacity, _given), (dose,) = x, u
        return [
            -0.084 * volume * xp.log(volume / capacity),
            capacity * (5.83 - 0.00873 * volume ** (2 / 3) - 0.15 * dose),
            dose,
        ]

    return Problem(
        dynamics=dynamics,
        start=[untreated / 2, untreated / 4, 0],
        duration=1,
        min_duration=0.1,
        final_cost=lambda xp, duration, x: x[0],
        input_bounds=(0, 75),
        state_bounds=([0.1, 0.1, 0], [untreated, untreated, 15]),
        input_guess=[75],
    )
